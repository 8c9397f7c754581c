import gzip
import json
import pickle

import pandas as pd
import pytest
import zstandard

import twinsift
from tests.support.reading import DOCUMENTS, ROWS, bad_rows, batches, documents, saved, texts
from twinsift._io.corpus import open_corpus, read_table
from twinsift._io.files import compression, text_files
from twinsift._io.read import lines
from twinsift._settings.read import read_settings
from twinsift.errors import InputError

LINES = [json.dumps(row) for row in ROWS]
LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "windows": "\ufeff" + "\r\n\r\n".join(LINES),
    "joined files": "".join(f"\ufeff{line}\n" for line in LINES),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"status": "ok", "articles": ROWS}, indent=1),
    "by id": json.dumps({row["id"]: {"text": row["text"]} for row in ROWS}),
    "lists": json.dumps(pd.DataFrame(ROWS).to_dict("list")),
    "pandas": pd.DataFrame(ROWS).to_json(),
    "pandas split": pd.DataFrame(ROWS).to_json(orient="split"),
    "other case": "\n".join(json.dumps({"ID": id, " Text": text}) for id, text in DOCUMENTS),
}


@pytest.mark.parametrize("window", [48, 1 << 20])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_documents(tmp_path, monkeypatch, layout, name, window):
    monkeypatch.setattr(text_files, "WINDOW_BYTES", window)
    assert documents(saved(tmp_path / name, LAYOUTS[layout])) == DOCUMENTS


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("layout", ["lines", "windows", "array", "wrapped", "lists"])
def test_the_layout_is_found_beyond_the_first_look(tmp_path, layout, pack):
    before, quote, after = LAYOUTS[layout].partition('"')
    content = before + " " * 300_000 + quote + after
    assert documents(saved(tmp_path / "a.json", pack(content.encode()))) == DOCUMENTS


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_opening_a_compressed_file_decodes_only_its_start(tmp_path, monkeypatch, pack):
    sizes, check = [], compression.check_expansion
    monkeypatch.setattr(compression, "check_expansion", lambda *a: sizes.append(a[2]) or check(*a))
    path = saved(tmp_path / "a.jsonl", pack(LAYOUTS["lines"].encode() * 20_000))
    with open_corpus(path, read_settings()) as corpus:
        assert max(sizes) < 100_000
        assert sum(map(len, corpus.batches())) == 20_000 * len(ROWS)


@pytest.mark.parametrize("content", ["", "\n", "[]", "[\n]\n"])
def test_no_rows(tmp_path, content):
    assert documents(saved(tmp_path / "a.json", content)) == []


def test_an_array_of_strings_is_texts(tmp_path):
    assert texts(saved(tmp_path / "a.json", '["a", "b"]')) == ["a", "b"]


@pytest.mark.parametrize("size", [1, 7, 40, 41, 42, 100])
def test_byte_ranges_hold_each_line_once(tmp_path, monkeypatch, size):
    monkeypatch.setattr(lines, "SHARD_BYTES", size)
    path = saved(tmp_path / "a.jsonl", LAYOUTS["windows"])
    assert documents(path) == DOCUMENTS
    with open_corpus(path, read_settings()) as corpus:
        assert [row for batch in corpus.batches() for row in batch.rows] == [0, 1, 2, 3]
        last = pickle.loads(pickle.dumps(corpus.shards[-1]))
        assert all(last.fetch(batch.spans) == batch.content for batch in corpus.batches())
        assert len({shard.identity for shard in corpus.shards}) == len(corpus.shards)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"```json", "at character 1: '```json'"),
        (b'{"text": "a"}\r{"text": "b"}', "must end its line with a line feed"),
        (b'{"text": "a", "unused": [1,]}', "not valid JSON"),
        (b'{"text": "a", "unused": "\xe9"}', "--encoding"),
        (b"[1]", "not a JSON object"),
        (b'{"text": {"body": "a"}}', "--text text.body"),
        (b'{"text": "a", "x": ' + b"[" * 200 + b"]" * 200 + b"}", "200 levels"),
    ],
)
def test_a_bad_line_is_named_and_set_aside_alone(tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(lines, "SHARD_BYTES", 100)
    good = [line.encode() for line in LINES]
    path = saved(tmp_path / "a.jsonl", b"\n".join([*good[:3], b"", line, good[3]]))
    with pytest.raises(InputError, match=f"a.jsonl, line 5: .*{cause}.*--bad-rows"):
        documents(path)
    assert documents(path, skip_bad_rows=True) == DOCUMENTS
    found = batches(path, skip_bad_rows=True)
    assert [row for batch in found for row in batch.rows] == [0, 1, 2, 4]
    assert [(r.line, r.raw) for r in bad_rows(path)] == [
        (5, line.decode(errors="backslashreplace"))
    ]


def test_an_array_names_the_line_too(tmp_path):
    path = saved(tmp_path / "a.json", '[\n{\n"text": "a"},\n\n5,\n{"text": "b"}]')
    assert [row.line for row in bad_rows(path)] == [5]
    for content in ('[{"text": "a"},\n{"text": b}]', '[{"text": "a"}\n{}]', '[{"text": "a"},\n'):
        with pytest.raises(InputError, match="line 2"):
            documents(saved(path, content))


def test_ids_stay_as_written(tmp_path):
    def read(*ids):
        path = saved(tmp_path / "a.jsonl", "".join(f'{{"id": {i}, "text": "a"}}\n' for i in ids))
        (batch,) = batches(path)
        return batch.ids.to_pylist(), batch.integer_ids

    assert read(7, -12, "null") == (["7", "-12", None], True)
    assert read(7, 2**63 - 1) == (["7", str(2**63 - 1)], True)
    assert read(7, 2**63) == (["7", str(2**63)], False)
    assert read(7, '"007"') == (["7", "007"], False)
    assert read("1.1", "1.10") == (["1.1", "1.10"], False)


def test_nested_joined_and_unusual_values(tmp_path):
    rows = [
        {"title": "T", "article": {"Body": "one"}, "n": 1},
        {"article": {"Body": ["two", "three"]}, "n": 2.5},
        {"title": 4, "article": None},
        {"title": "cut \ud83d"},
        {},
    ]
    expected = ["T\none", "two\nthree", "4", "cut \ufffd", None]
    for count in (3, 5):  # The kernel reads the first three; with the rest, Python reads all.
        path = saved(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows[:count])))
        (batch,) = batches(path, text=["title", "article.body"], columns=["n"])
        assert batch.content["text"].to_pylist() == expected[:count]
        assert batch.columns["n"].to_pylist()[:3] == [1, 2.5, None]


def test_a_missing_column_lists_those_there_are(tmp_path):
    path = saved(tmp_path / "a.jsonl", '{"key": 1, "article": {"body": "a"}}\n')
    with pytest.raises(InputError, match=r"no column 'text'.*'key', 'article.body'.*--text"):
        documents(path)


def test_sets_and_fingerprints(tmp_path):
    path = saved(tmp_path / "a.jsonl", '{"s": ["a", 1], "f": -1}\n{"s": null, "f": 5}\n')
    assert texts(path, column="items", sets="s") == [["a", "1"], None]
    assert texts(path, column="fingerprint", fingerprint="f") == [2**64 - 1, 5]
    path = saved(tmp_path / "a.csv", "s,f\n\"['a', 'b']\",00000000000000ff\na | c,0000000000000010")
    assert texts(path, column="items", sets="s") == [["a", "b"], ["a", "c"]]
    assert texts(path, column="fingerprint", fingerprint="f") == [255, 16]


def test_a_file_that_changes_is_refused(tmp_path):
    path = saved(tmp_path / "a.jsonl", LAYOUTS["lines"])
    with open_corpus(path, read_settings()) as corpus:
        saved(path, LINES[0])
        with pytest.raises(InputError, match="changed"):
            list(corpus.batches())


def test_rows_are_read_whole_as_the_window_widens_and_narrows(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "WINDOW_BYTES", 256)
    monkeypatch.setattr(text_files, "_ROWS_WANTED", 8)
    lengths = [*[1] * 60, *[100] * 60, 5000, *[1] * 60, *[100] * 7]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join(f'{{"text": "{n} {"x" * size}"}}' for n, size in enumerate(lengths)))
    twinsift.dedup(path, output=tmp_path / "clean.jsonl")
    assert (tmp_path / "clean.jsonl").read_text() == path.read_text() + "\n"


@pytest.mark.parametrize("length", [1, 2000], ids=["parsed", "scanned"])
@pytest.mark.parametrize("layout", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_an_optional_column_may_start_in_any_row(tmp_path, layout, length):
    rows = [{"text": "a" * length}] * 30 + [{"text": "b", "title": "Late"}]
    path = saved(tmp_path / "a.json", layout(rows))
    table = read_table(path, ["text"], optional=["title", "date"])
    assert table.column_names == ["text", "title"]
    assert table["title"].to_pylist() == [None] * 30 + ["Late"]
