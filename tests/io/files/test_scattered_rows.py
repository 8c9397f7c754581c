import os

import numpy as np
import pytest

import twinsift
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import scattered_rows


def stored(folder, name, content):
    (folder / name).write_bytes(content)
    return StoredFile.at(str(folder / name))


def evict(file):
    with open(file.location, "rb") as opened:
        os.fsync(opened.fileno())
        if hasattr(os, "posix_fadvise"):
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@pytest.mark.parametrize("evicted", [(), (1,), (0, 1, 2)])
def test_rows_come_in_the_order_asked_whatever_is_cached(tmp_path, evicted):
    rng = np.random.default_rng(0)
    contents = [rng.bytes(300_000) for _ in range(3)]
    files = [stored(tmp_path, *pair) for pair in zip(["a", "雨 b", "c"], contents, strict=True)]
    for number in evicted:
        evict(files[number])
    numbers, starts = rng.integers(0, 3, 200), rng.integers(0, 290_000, 200)
    spans = np.column_stack([starts, starts + rng.choice([0, 1, 100, 9000], 200)])
    chosen, descriptors = rng.permutation(200)[:150], len(os.listdir("/dev/fd"))
    with scattered_rows(files, numbers, spans) as rows:
        fetched = rows.read(chosen)
    found = np.split(np.frombuffer(fetched.buffer, np.uint8), fetched.offsets)[1:-1]
    expected = [contents[numbers[row]][slice(*spans[row])] for row in chosen]
    assert [row.tobytes() for row in found] == expected
    assert len(os.listdir("/dev/fd")) <= descriptors


def test_the_last_line_of_each_file_gets_a_line_feed(tmp_path):
    files = [stored(tmp_path, "a", b"one\ntwo"), stored(tmp_path, "b", b"six\r\nten")]
    spans = np.array([[4, 7], [0, 5], [5, 8], [0, 4]])
    with scattered_rows(files, np.array([0, 1, 1, 0]), spans) as rows:
        buffer, length = rows.read(np.arange(4)).as_lines()
    assert buffer[:length] == b"two\nsix\r\nten\none\n"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: path.write_bytes(b"on"), "b changed while it was being read"),
        (lambda path: path.write_bytes(b"other and longer"), "b changed while it was being read"),
        (lambda path: path.unlink(), "Cannot read .*b: No such file"),
    ],
)
def test_a_file_that_changes_between_reads_is_refused_by_name(tmp_path, change, message):
    files = [stored(tmp_path, name, b"one\n") for name in "ab"]

    def read_twice():
        with scattered_rows(files, np.arange(2), np.array([[0, 4], [0, 4]])) as rows:
            rows.read(np.arange(2))
            change(tmp_path / "b")
            rows.read(np.arange(2))

    with pytest.raises(twinsift.InputError, match=message):
        read_twice()
