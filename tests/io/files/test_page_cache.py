import os

import numpy as np
import pytest

from twinsift._io.files.locations import StoredFile
from twinsift._io.files.text_files import TextFile


@pytest.mark.parametrize(("fault", "asked"), [(None, 0), (BlockingIOError, 50), (OSError, 0)])
def test_scattered_rows_are_asked_for_together_only_if_they_are_not_cached(
    tmp_path, monkeypatch, fault, asked
):
    def probe(*_):
        if fault:
            raise fault

    lines = [b"line %03d\n" % n for n in range(100)]
    (path := tmp_path / "a.txt").write_bytes(b"".join(lines))
    spans, advised = [(9 * n, 9 * n + 9) for n in range(0, 100, 2)], []
    monkeypatch.setattr(os, "preadv", probe)
    monkeypatch.setattr(
        os, "posix_fadvise", lambda _, at, size, __: advised.append((at, at + size))
    )
    buffer, length = TextFile.of(StoredFile.at(str(path)), None).lines_at(np.array(spans))
    assert (buffer[:length], advised) == (b"".join(lines[::2]), spans[:asked])
