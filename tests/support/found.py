"""Results in the shapes that the references give, and the runs that kernels take."""

import gzip
import json
from itertools import pairwise

import numpy as np

import twinsift


def pairs(data, column="similarity", **options):
    """{(a, b): value} for what `twinsift.pairs` lists."""
    table = twinsift.pairs(data, **options).to_pydict()
    return dict(zip(zip(table["id_a"], table["id_b"], strict=True), table[column], strict=True))


def removals(data, **options):
    """{removed: kept}."""
    table = twinsift.dedup(data, **options).duplicates.to_pydict()
    return dict(zip(table["id"], table["duplicate_of"], strict=True))


def news(shared, name):
    with gzip.open(shared / f"data/news/{name}.jsonl.gz") as lines:
        return [json.loads(line)["text"] for line in lines]


def packed(runs, dtype=np.uint64):
    """Lists as offsets and one array."""
    offsets = np.cumsum([0, *map(len, runs)])
    return offsets, np.array([value for run in runs for value in run], dtype)


def unpacked(offsets, values):
    return [values[start:end].tolist() for start, end in pairwise(offsets)]
