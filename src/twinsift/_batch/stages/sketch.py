"""The sketch stage: one pass over a shard, keeping its keys and a few facts about each document.

A shard's file is a series of pieces, so a shard of any size takes the same memory.
"""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32
from twinsift._arrow import to_utf8
from twinsift._batch.catalog import noted_batches
from twinsift._batch.keep import Keep
from twinsift._batch.noted import noted_column
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.workfile import WorkFileWriter
from twinsift._batch.stages.order import sort_values
from twinsift._io.shard import Batch, Shard
from twinsift._kernels.match.buckets import CELLS, sort_into_cells
from twinsift._kernels.text.hash_strings import hash_strings
from twinsift._methods.method import Method

_PIECE_KEYS = 1 << 20
_PIECE_DOCUMENTS = 1 << 17
_PROBED_TEXTS, _PROBED_BYTES = 8, 400
_WEB_PAGE = re.compile(
    rb"(?i)(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--[^>]*>)*<(?:!doctype\s+html|html[\s>])"
)
_ITEM_BYTES = {pa.large_string().id: 1, pa.large_list(pa.null()).id: 16}


def sketch_shard(
    writer: WorkFileWriter, shard: Shard, shared: Broadcast[Method], keep: Keep
) -> None:
    method, piece = shared.get(), _Piece()
    for batch in noted_batches(writer, shard):
        features = method.features(batch.content)
        keys = method.keys(features)
        counts = keys.offsets[1:] - keys.offsets[:-1]
        piece.add(batch, keys=keys.keys, counts=counts, sketches=keys.sketches)
        if (values := sort_values(keep, batch, method, features)) is not None:
            piece.order.append(_copied(values))
        for name in shard.settings.noted:
            piece.noted[name].append(_copied(noted_column(batch, name)))
        if len(batch) and not writer.stats["documents"]:
            writer.stats["web_pages"] = _starts_with_web_pages(batch.content)
        writer.stats["empty"] += len(batch) - int(np.count_nonzero(counts))
        writer.stats["keys"] += len(keys.keys)
        del features  # The next batch's then take the same memory, which is in the cache.
        if piece.keys >= _PIECE_KEYS or piece.documents >= _PIECE_DOCUMENTS:
            piece = piece.write(writer)
    if piece.documents:
        piece.write(writer)


class _Piece:
    def __init__(self, first: int = 0) -> None:
        self.first, self.documents, self.keys = first, 0, 0
        self.order: list[pa.Array] = []
        self.noted: dict[str, list[pa.Array]] = defaultdict(list)
        self._ids: list[pa.Array] = []
        self._arrays: dict[str, list[Any]] = defaultdict(list)

    def add(self, batch: Batch, **arrays: Any) -> None:
        arrays.update(rows=batch.rows, sizes=_content_sizes(batch.content))
        if batch.spans is not None:
            arrays.update(spans=batch.spans)
        for name, array in arrays.items():
            self._arrays[name].append(array)
        self._ids.append(_copied(batch.ids))
        self.documents += len(batch)
        self.keys += len(arrays["keys"])

    def write(self, writer: WorkFileWriter) -> "_Piece":
        """Write this piece, and return the empty one that follows it."""
        arrays = {name: np.concatenate(parts) for name, parts in self._arrays.items()}
        bounds, entries = np.zeros(CELLS + 2, np.int64), np.empty((self.keys, 3), np.uint32)
        sort_into_cells(arrays.pop("counts"), arrays.pop("keys"), self.first, bounds, entries)
        ids = pa.concat_arrays(self._ids)
        id_hashes = np.empty(len(ids), np.uint64)
        hash_strings(*to_utf8(ids), id_hashes)
        writer.append(bounds=bounds[:-1], entries=entries, id_hashes=id_hashes, **arrays)
        writer.append_batch("ids", pa.RecordBatch.from_arrays([ids], ["id"]))
        if self.order:
            values = pa.concat_arrays(self.order)
            writer.append_batch("order", pa.RecordBatch.from_arrays([values], ["value"]))
        for name, parts in self.noted.items():
            values = pa.concat_arrays(parts)
            writer.append_batch(f"noted {name}", pa.RecordBatch.from_arrays([values], ["value"]))
        return _Piece(self.first + self.documents)


def _starts_with_web_pages(content: pa.RecordBatch) -> bool:
    """Whether most of the first few texts are whole HTML documents."""
    if "text" not in content.column_names:
        return False
    offsets, data = to_utf8(content.column("text")[:_PROBED_TEXTS])
    starts = [data[start:end][:_PROBED_BYTES].tobytes() for start, end in pairwise(offsets)]
    return 2 * sum(bool(_WEB_PAGE.match(start)) for start in starts) > len(starts)


def _copied(column: pa.Array) -> pa.Array:
    """A reader's column may share one buffer with the batch's texts, and keep them all alive."""
    return pa.concat_arrays([column])


def _content_sizes(content: pa.RecordBatch) -> I32:
    """About how many bytes each document's content takes."""
    sizes = np.full(len(content), 8)
    for column in content.columns:
        if column.type.id in _ITEM_BYTES and len(column):
            offsets = np.frombuffer(
                column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset
            )
            sizes += (offsets[1:] - offsets[:-1]) * _ITEM_BYTES[column.type.id]
    return sizes.astype(np.int32)
