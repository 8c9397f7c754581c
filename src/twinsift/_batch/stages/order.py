"""The order in which documents are visited: the first of a cluster in it is the one kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import I32, I64, Bools
from twinsift._arrow import from_numpy, from_strings, to_numpy, validity
from twinsift._batch.catalog import read_column, take_rows
from twinsift._batch.keep import Keep
from twinsift._batch.runtime.workfile import WorkFile
from twinsift._io.shard import Batch
from twinsift._methods.method import Features, Method
from twinsift._text.dates import parse_time
from twinsift.errors import InputError

# Text that starts like a number or names a month would be misplaced by sorting it as text.
_NUMBER_OR_DATE = (
    r"(?i)^[-+$€£]?\d[\d\s.,/:'%-]*([ap]m)?$|^\d{4}\s?[-/.年년]\s?\d|^\d{1,2}[/.]\d{1,2}[/.]\d"
    r"|(^|[\s-])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s.-]+\d"
)


def sort_values(keep: Keep, batch: Batch, method: Method, features: Features) -> pa.Array | None:
    """What `keep` sorts a batch's documents by: lengths, or a column as text."""
    if keep.column is not None:
        try:
            return batch.columns[keep.column].cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(
                f"--keep {keep} needs numbers, dates or text, but that column holds "
                f"{batch.columns[keep.column].type}."
            ) from None
    if keep.order != "longest":
        return None
    if method.rule.directional or "text" not in batch.content.column_names:
        # Only a text with at least as many distinct shingles can contain another.
        return from_numpy(method.sizes(features))
    import pyarrow.compute as pc

    return pc.utf8_length(batch.content.column("text"))


def visiting_order(keep: Keep, candidates: I32, references: int, own: Sequence[WorkFile]) -> I32:
    """Sort ascending documents. The reference's stay first; `own` are the other shards' files."""
    fixed, moving = np.split(candidates, [candidates.searchsorted(references)])
    if keep.order == "first" or not len(moving):
        return candidates
    if keep.order == "last":
        return np.concatenate([fixed, moving[::-1]])
    values, present = _comparable(keep, own, (moving - references).astype(np.int64))
    ranks = np.unique(values, return_inverse=True)[1]
    signed = np.where(present, ranks if keep.order == "min" else -ranks, len(ranks))
    ties = [-read_column(own, "sizes")[moving - references]] if keep.ties_by_length else []
    return np.concatenate([fixed, moving[np.lexsort([*ties, signed])]])


def _comparable(keep: Keep, own: Sequence[WorkFile], wanted: I64) -> tuple[NDArray[Any], Bools]:
    """For the `wanted` rows: numbers that sort as the column should, and which are there."""

    def parts() -> Iterator[pa.Array]:
        return (batch.column(0) for work in own for batch in work.batches("order"))

    array = _chosen(parts(), wanted) if keep.column is None else _parsed(keep, parts, wanted)
    values = to_numpy(array)
    return values, validity(array) & (values == values)


def _chosen(parts: Iterable[pa.Array], wanted: I64) -> pa.Array:
    return pa.concat_arrays([values for _, values in take_rows(parts, wanted)])


def _parsed(keep: Keep, parts: Callable[[], Iterator[pa.Array]], wanted: I64) -> pa.Array:
    """The whole column decides how it is read, but only the `wanted` rows are held."""
    import pyarrow.compute as pc

    def texts() -> Iterator[pa.Array]:
        for part in map(pc.utf8_trim_whitespace, parts()):
            yield pc.if_else(pc.equal(part, from_strings([""])[0]), pa.nulls(1, part.type)[0], part)

    for kind in (pa.int64(), pa.float64(), pa.timestamp("us", "UTC"), pa.timestamp("us")):
        try:
            values = _chosen((part.cast(kind) for part in texts()), wanted)
        except pa.ArrowInvalid:
            continue
        return values.cast(pa.int64()) if pa.types.is_timestamp(kind) else values
    if any(pc.any(pc.match_substring_regex(part, _NUMBER_OR_DATE)).as_py() for part in texts()):
        return _chosen((_times(keep, part) for part in texts()), wanted)
    values = _chosen(texts(), wanted)
    return from_numpy(to_numpy(pc.rank(values, tiebreaker="dense")), validity(values))


def _times(keep: Keep, texts: pa.Array) -> pa.Array:
    encoded = texts.dictionary_encode()
    times = np.array([_seconds(keep, value) for value in encoded.dictionary.to_pylist()], float)
    return from_numpy(times).take(encoded.indices)


def _seconds(keep: Keep, value: str) -> float:
    """A time in a column that mixes ways of writing one. Without a zone it is UTC."""
    if (seconds := parse_time(value)) is None:
        raise InputError(
            f"--keep {keep} cannot order the value {value[:60]!r}: the column must hold only plain "
            "numbers (1234.5), only unambiguous dates (2024-01-02, 2024-01-02T09:30:00+01:00), "
            "or only text that looks like neither."
        )
    return seconds
