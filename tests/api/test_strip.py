import re
from pathlib import Path

import pandas as pd
import pytest

import twinsift
from tests.support.stripping import LEFT, NOTICE, OWN, TEXTS
from tests.support.texts import read_jsonl, write_jsonl


def test_the_command_writes_rows_cuts_and_a_summary(tmp_path, cli):
    source = write_jsonl(tmp_path / "a.jsonl", TEXTS)
    source.write_bytes(b'{"text": "First."}\nbroken\n' + source.read_bytes())
    clean, cuts, bad = (tmp_path / f"{name}.jsonl" for name in ("clean", "cuts", "bad"))
    summary = cli("strip", source, "-o", clean, "--cuts", cuts, "--bad-rows", bad, "--json").json
    assert [row["text"] for row in read_jsonl(clean)] == ["First.", *LEFT]
    start, source_start = len(OWN[1]), len(OWN[0]) + 1
    assert read_jsonl(cuts)[0] == {
        "id": "d1",
        "start": start,
        "end": start + 1 + len(NOTICE),
        "source_id": "d0",
        "source_start": source_start,
        "source_end": source_start + len(NOTICE),
        "dropped": False,
        "file": str(source),
        "row": 4,
        "source_file": str(source),
        "source_row": 3,
    }
    assert [(cut["id"], cut["dropped"]) for cut in read_jsonl(cuts)[1:]] == [("d2", True)]
    counts = {"documents": 5, "kept": 4, "dropped": 1, "documents_cut": 2, "bad_rows": 1}
    assert counts.items() <= summary.items()
    assert summary["share_cut"] == (2 * len(NOTICE) + 1) / len("".join(["First.", *TEXTS]))
    assert [row["line"] for row in read_jsonl(bad)] == [2]
    message = cli("strip", source, "--bad-rows", bad).err
    assert f"2 shortened, {summary['share_cut']:.1%} of all text cut" in message
    assert "Documents dropped, because fewer than 5 words remained: 1." in message


def test_only_a_row_with_a_cut_is_dropped():
    assert twinsift.strip(TEXTS, drop_below=18).mask.tolist() == [True, True, False, True]
    assert twinsift.strip(TEXTS, drop_below=19).mask.tolist() == [True, False, False, True]
    assert twinsift.strip(TEXTS, drop_below=0).kept["text"][2].as_py() == ""


def test_frames_and_iterators_can_be_read_after_the_run():
    frame = pd.DataFrame({"body": TEXTS, "n": range(4)})
    kept = twinsift.strip(frame, text="body").kept.to_pandas()
    assert (kept["body"].tolist(), kept["n"].tolist()) == (LEFT, [0, 1, 3])
    assert twinsift.strip(iter(TEXTS)).kept["text"].to_pylist() == LEFT


@pytest.mark.parametrize("unit", ["passage", "line"])
@pytest.mark.parametrize("texts", [[], [None, "", "\n", "…"]])
def test_input_without_words(texts, unit, tmp_path):
    result = twinsift.strip(texts, unit=unit, report=tmp_path / "r.html")
    assert (result.kept["text"].to_pylist(), len(result.cuts)) == (texts, 0)
    assert "Nothing to cut" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("cut_first", [False, True])
def test_the_report_ranks_repeats_and_keeps_text_as_text(cut_first, tmp_path):
    texts = [f"{own}\n<script>Share</script>" for own in [*OWN, OWN[0]]]
    twinsift.strip(texts, unit="line", cut_first=cut_first, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r'<b>(\d+)</b>.*?"auto">(.*?)</p>', page, re.DOTALL) == [
        (str(3 + cut_first), "&lt;script&gt;Share&lt;/script&gt;"),
        (str(1 + cut_first), OWN[0]),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": "word"}, "--unit must be passage or line"),
        ({"min_words": 0}, "--min-words must be"),
        ({"min_documents": 1}, "--min-documents must be a whole number of at least 2"),
        ({"drop_below": -1}, "--drop-below must be"),
        ({"output_format": "csv"}, "name that output too"),
        ({"report": "r.txt"}, "must end in .html"),
        ({"html": True, "text": ["a", "b"]}, "one column"),
    ],
)
def test_wrong_options_are_refused_before_any_reading(options, message):
    with pytest.raises(twinsift.UsageError, match=message):
        twinsift.strip(Path("missing.jsonl"), **options)
