"""From settings to the method that they name."""

from functools import partial

import pyarrow as pa

from twinsift._methods.exact import Exact
from twinsift._methods.method import Features, Method, Scan, Statistics
from twinsift._methods.minhash import MinHash
from twinsift._settings.match import MatchSettings
from twinsift._text.shingles import shingle_hashes


def needs_statistics(settings: MatchSettings) -> bool:
    """Whether `learn` has to read the corpus."""
    return False


def learn(settings: MatchSettings, scan: Scan) -> Statistics:
    """What the method needs to know about the whole corpus."""
    return {}


def build_method(
    settings: MatchSettings, statistics: Statistics | None = None, documents: int | None = None
) -> Method:
    """`documents` is the expected size of the corpus, and changes only the speed."""
    if settings.method == "exact":
        return Exact(settings, partial(_shingles, "word", 1))
    return MinHash(settings, partial(_shingles, settings.shingle_unit, settings.shingle_size))


def _shingles(unit: str, size: int, content: pa.RecordBatch) -> Features:
    return Features(*shingle_hashes(content.column("text"), unit, size))
