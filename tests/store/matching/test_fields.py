"""Which fields of a document are stored, and what the user is told about the rest."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import texts
from tests.support.stores import removals, rows
from twinsift import Store, TwinsiftWarning, UsageError
from twinsift._service import bulk
from twinsift._store.engine import Engine
from twinsift._store.results import exported
from twinsift._store.write_transaction import WriteTransaction

pytestmark = pytest.mark.filterwarnings("error::twinsift.TwinsiftWarning")
DATES = ["2024/03/04", "4 March 2024", 1709510400, "2024년 3월 4일", "04/03/2024", "May", " ", None]
DATED = [{"id": f"d{n}", "text": f"w{n}", "published": each} for n, each in enumerate(DATES)]
EXTRAS = {"title": "Rain", "published": "2024-03-04", "Desk": "local", "vector": [0.123456] * 768}
EMBEDDED = [row | EXTRAS for row in rows(f"headline {n % 30}" for n in range(40))]


def test_unread_dates_are_counted_and_named(store):
    with pytest.warns(TwinsiftWarning, match=r"2 published dates.*'04/03/2024' \(row 5\), 'May'"):
        store.add(DATED)
    assert store.expire("30d", by="published") == 4
    assert store.get("d4")["metadata"] == {"published": "04/03/2024"}


def test_the_command_reports_unread_dates(cli, folder, tmp_path):
    path = texts.write_jsonl(tmp_path / "dated.jsonl", DATED)
    outcome = cli("store", "add", folder, path, "--json")
    assert (outcome.json["unread_dates"], "dated.jsonl, row 5" in outcome.err) == (2, True)
    assert "without a readable published date: 2." in cli("store", "add", folder, path).err


@pytest.mark.parametrize("value", [pd.Timestamp("2024-03-04"), 1709510400])
def test_gaps_in_a_data_frame_are_not_unread_dates(store, value):
    frame = pd.DataFrame({"text": ["rain", "snow"], "published": [value, None]})
    for data in (frame, frame.to_dict("records")):
        store.add(data)
    assert store.export()["published"].to_pylist() == ["2024-03-04T00:00:00+00:00", None]


def test_bulky_metadata_gets_one_warning_that_names_its_column(store, monkeypatch):
    monkeypatch.setattr(bulk, "STEP_BYTES", 50_000)
    with pytest.warns(TwinsiftWarning, match="7 kB.*'vector'.*--metadata") as warned:
        store.add(EMBEDDED)
    assert len(warned) == 1


@pytest.mark.parametrize(
    ("metadata", "kept"), [([], []), ("desk", ["Desk"]), (["vector", "title"], ["vector"])]
)
def test_only_the_chosen_columns_become_metadata(store, metadata, kept):
    store.add(EMBEDDED, metadata=metadata)
    stored = store.get("d0")
    assert stored["metadata"] == {name: EXTRAS[name] for name in ["published", *kept]}
    assert (stored["title"], stored["published"][:10]) == ("Rain", "2024-03-04")


def test_a_mistaken_choice_is_reported(store):
    with pytest.warns(TwinsiftWarning, match="'dsek', which no document has"):
        store.add(EMBEDDED, metadata=["dsek"])
    with pytest.raises(UsageError, match="must list column names"):
        store.add(EMBEDDED, metadata=False)


def test_an_export_sheds_columns_on_its_way_into_another_store(cli, store, tmp_path):
    store.add(EMBEDDED, metadata=["desk", "vector"])
    store.export(path := tmp_path / "all.parquet")
    for name, options, kept in (
        ("a", ["--metadata", "desk"], ["Desk"]),
        ("b", ["--no-metadata"], []),
    ):
        assert "Warning" not in cli("store", "add", tmp_path / name, path, *options).err
        with Store(tmp_path / name) as smaller:
            assert set(smaller.get("d0")["metadata"]) == {"published", *kept}
    assert cli("store", "add", tmp_path / "c", path, "--metadata", "x", "--no-metadata").status == 2


@pytest.mark.parametrize("kind", ["dicts", "jsonl", "parquet"])
def test_metadata_counts_towards_a_step(store, folder, tmp_path, monkeypatch, kind):
    most = 50_000
    monkeypatch.setattr(bulk, "STEP_BYTES", most)
    monkeypatch.setattr("twinsift._store.db.texts.STEP_BYTES", most)
    steps, add = [], WriteTransaction.add_prepared
    monkeypatch.setattr(
        WriteTransaction,
        "add_prepared",
        lambda self, step, **given: steps.append(len(step.details)) or add(self, step, **given),
    )
    pq.write_table(pa.Table.from_pylist(EMBEDDED), tmp_path / "in.parquet")
    texts.write_jsonl(tmp_path / "in.jsonl", EMBEDDED)
    verdicts = store.add(
        EMBEDDED if kind == "dicts" else tmp_path / f"in.{kind}", metadata="vector"
    )
    assert removals(verdicts) == {f"d{n + 30}": (f"d{n}", 1) for n in range(10)}
    fitting = most // len(json.dumps(EXTRAS["vector"], separators=",:")) + 1
    assert max(steps) == fitting
    with Engine(folder) as engine:
        tables = list(exported(engine, kept_only=False))
    assert max(map(len, tables)) <= fitting
    assert pa.concat_tables(tables)["text"].to_pylist() == [row["text"] for row in EMBEDDED]


def test_a_prefix_keeps_apart_inputs_that_number_their_rows_alike(cli, tmp_path):
    desk, first, second = (tmp_path / name for name in ("desk", "a.csv", "b.csv"))
    first.write_text("id,text\n1,rain\n2,snow\n")
    second.write_text("id,text\n1,Snow!\n,hail\n")
    assert cli("store", "add", desk, first).status == 0
    assert "--id-prefix" in cli("store", "add", desk, second).err
    for added in (2, 0):
        assert (
            cli("store", "add", desk, second, "--id-prefix", "7", "--json").json["added"] == added
        )
    with Store(desk) as store:
        assert (store.get("1")["text"], store.get("71")["duplicate_of"]) == ("rain", "2")
        assert store.export()["id"].to_pylist()[:3] == ["1", "2", "71"]
