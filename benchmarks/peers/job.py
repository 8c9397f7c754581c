"""The settings that all peers share, and the input in blocks."""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

PERMUTATIONS = 128
SHINGLE_WORDS = 5
SEED = 42
_BLOCK_BYTES = 2 << 20

Links = tuple[list[str], Iterable[tuple[int, int]]]
"""The ids, and the pairs of row numbers that a peer takes for duplicates."""


@dataclass(frozen=True)
class Job:
    path: str
    threshold: float
    workers: int

    @property
    def bands(self) -> int:
        """The fewest that use the whole signature and find 90% of pairs at the threshold."""
        bands = 1
        while (1 - self.threshold ** (PERMUTATIONS // bands)) ** bands > 0.1:
            bands *= 2
        return bands

    def blocks(self) -> range:
        return range(0, os.path.getsize(self.path), _BLOCK_BYTES)

    def read(self, block: int) -> tuple[list[str], list[str]]:
        """The ids and texts of the lines that begin in a block."""
        ids, texts = [], []
        with open(self.path, "rb", buffering=1 << 16) as file:
            if block:
                file.seek(block - 1)
                file.readline()
            left = block + _BLOCK_BYTES - file.tell()
            while left > 0 and (line := file.readline()):
                left -= len(line)
                row = orjson.loads(line)
                ids.append(row["id"])
                texts.append(row["text"])
        return ids, texts

    def sketch(self, function: Callable[[list[str]], Any]) -> tuple[list[str], list[Any]]:
        """All ids, and `function` of each block's texts, from workers that inherit our imports."""
        with multiprocessing.get_context("fork").Pool(self.workers) as pool:
            done = list(pool.imap(partial(self._sketch_block, function), self.blocks()))
        return [name for ids, _ in done for name in ids], [part for ids, part in done if ids]

    def _sketch_block(self, function: Callable[[list[str]], Any], block: int) -> tuple[list, Any]:
        ids, texts = self.read(block)
        return ids, function(texts) if texts else None
