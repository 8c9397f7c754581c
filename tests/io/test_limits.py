"""Input past each real limit, in a process that reports the most memory it held."""

import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.reading import saved, texts

MEGABYTE = 10**6
SCRIPT = """
import resource, sys
from twinsift._io.corpus import open_corpus
from twinsift._settings.read import read_settings
from twinsift.errors import InputError
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for path in sys.argv[1:]:
    try:
        with open_corpus(path, read_settings()) as corpus:
            print(sum(map(len, corpus.batches())), "documents")
    except InputError as error:
        print(error)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


def packed(path, head, piece, count):
    with pa.CompressedOutputStream(str(path), "zstd") as file:
        file.write(head)
        for _ in range(count):
            file.write(piece)
    return path


def test_input_past_each_limit_is_refused_in_bounded_memory(tmp_path):
    filler = b"x" * MEGABYTE
    repeated = pa.DictionaryArray.from_arrays([0] * 10_000, [filler.decode()])
    pq.write_table(pa.table({"text": repeated}), tmp_path / "a.parquet", store_schema=False)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "stray"
    book.save(tmp_path / "a.xlsx")
    row = b'{"text": "' + filler + b'"}\n'
    cases = {
        packed(tmp_path / "a.jsonl.zst", row + b'{"text": "', filler, 120): "line 2: it is larger",
        packed(tmp_path / "a.json.zst", b'[{"text": "', filler, 120): "100 MB",
        packed(tmp_path / "a.csv.zst", b'text\n"', filler, 120): "line 2: it is larger",
        packed(tmp_path / "a.txt.zst", b"", filler, 120): "100 MB",
        packed(tmp_path / "a.md.zst", b"", filler, 120): "100 MB",
        packed(tmp_path / "a.html.zst", b"", filler, 21): "20 MB",
        packed(tmp_path / "b.jsonl.zst", b"", row, 300): "500 times",
        saved(tmp_path / "c.jsonl", '{"text": ' + "[" * MEGABYTE): "200 levels",
        saved(tmp_path / "c.json", '[{"text": ' + "[" * MEGABYTE): "200 levels",
        tmp_path / "a.parquet": "500 times",
        tmp_path / "a.xlsx": "50,000,000 cells",
    }
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, *cases], text=True)
    *messages, peak = output.splitlines()
    for (path, cause), message in zip(cases.items(), messages, strict=True):
        assert path.name in message
        assert cause in message
    assert int(peak) < 2000 * MEGABYTE


def test_a_large_document_below_the_limit_is_read(tmp_path):
    large = "word " * 4 * MEGABYTE
    path = saved(tmp_path / "a.jsonl", f'{{"text": "a"}}\n{{"text": "{large}"}}\n{{"text": "b"}}')
    assert texts(path) == ["a", large, "b"]
    path = saved(tmp_path / "a.csv", f'text,x,y\na,,\r"{large}",,\r\n' + "b,,\n" * 1000 + "c,,")
    assert texts(path) == ["a", large, *"b" * 1000, "c"]
