"""Slices of many work files are read at once, from a disk or a URL."""

import os

import numpy as np
import pytest

import twinsift
from twinsift._batch.runtime.workfile import read_slices
from twinsift._batch.runtime.workspace import open_workspace


def produced(workspace, parts_by_file):
    def fill(writer, parts):
        for part in parts:
            writer.append(other=np.arange(3), rows=part)

    return [workspace.produce(f"雨 {at}", fill, parts) for at, parts in enumerate(parts_by_file)]


@pytest.mark.parametrize("work_dir", [None, "memory://slices"])
@pytest.mark.parametrize("shape", [(), (3,), (0,)])
def test_slices_are_those_of_the_arrays(work_dir, shape):
    rng = np.random.default_rng(0)
    parts_by_file = [
        [rng.integers(0, 999, (rows, *shape), np.uint32) for rows in counts]
        for counts in ([], [40, 0, 7], [], [1], [90, 12])
    ]
    parts = [part for own in parts_by_file for part in own]
    starts, stops = np.array([[5, 0, 7, 0, 0, 3], [31, 0, 7, 1, 90, 4]])
    with open_workspace(work_dir, "slices") as workspace:
        found = read_slices(produced(workspace, parts_by_file), "rows", starts, stops)
    expected = [part[start:stop] for part, start, stop in zip(parts, starts, stops, strict=True)]
    np.testing.assert_array_equal(found, np.concatenate(expected), strict=True)


def test_a_file_that_is_cut_short_is_named():
    with open_workspace(None, "slices") as workspace:
        files = produced(workspace, [[np.arange(50)]] * 3)
        os.truncate(f"{workspace.folder}/{files[1].name}", 100)
        with pytest.raises(twinsift.ResourceError, match=r"雨 1 in .* was cut short"):
            read_slices(files, "rows", np.zeros(3, np.int64), np.full(3, 50))
