import os
import threading

import pytest

from twinsift._io.files import page_cache
from twinsift._io.files.page_cache import BackgroundWriteBehindFile

MEBIBYTE = bytes(range(256)) * 4096


@pytest.fixture
def slow_disk(monkeypatch):
    """Advice from other threads waits until the test ends. Gives who advised, and those threads."""
    free, advised, main = threading.Event(), [], threading.current_thread()

    def advise(descriptor, *_):
        advised.append(own := threading.current_thread())
        if own is not main:
            free.wait()
        os.fstat(descriptor)

    monkeypatch.setattr(os, "posix_fadvise", advise, raising=False)
    monkeypatch.setattr(page_cache, "_background_threads", threading.Semaphore(2))
    before = set(threading.enumerate())
    yield advised, lambda: set(threading.enumerate()) - before
    free.set()
    for thread in set(threading.enumerate()) - before:
        thread.join()


def test_a_few_large_files_close_without_waiting_for_the_disk(tmp_path, slow_disk):
    advised, waiting = slow_disk
    for number, size in enumerate([1, 5, 5, 5]):
        with BackgroundWriteBehindFile(str(path := tmp_path / str(number))) as file:
            for _ in range(size):
                file.write(MEBIBYTE)
        assert path.read_bytes() == MEBIBYTE * size
    assert len(waiting()) == 2
    assert advised.count(threading.current_thread()) == 2
