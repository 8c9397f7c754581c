"""Exact answers in plain Python, which owe nothing to twinsift, and a tool's errors against them.

A *true pair* has a Jaccard similarity of word 5-grams at or above the threshold, with words as
twinsift's docs define them. Peers split words by their own rules, and that is part of their error.

Each tool's answer is read as clusters: one kept document and those removed in its favour. A tool
that gives connected components keeps the first of each. Errors are then counted alike for all:

- *Missed pairs*: true pairs of which both documents are kept. It does not matter which of the two
  goes, nor in whose favour, so neither following chains nor declining to is an error.
- *False pairs*: the fewest links below the threshold that could have made the clusters. True pairs
  join a cluster into one piece or several, and each piece beyond the first counts once. So a chain
  of true pairs is no error, and a group that is attached by one bad link is one error.
- *Chained*: documents that true pairs do connect to their kept one, but only through others. They
  are not errors of a tool that promises components, but its user loses them all the same.

A corpus with an `origin` field is compared within each planted family, since unrelated splices
share next to nothing. Beyond 250,000 documents, an even sample of whole families is judged. Any
other corpus is compared in full.
"""

import json
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import networkx
import regex

_MOST_JUDGED = 250_000
_SHINGLE_WORDS = 5
_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_LETTER = r"[\p{L}\p{M}\p{N}]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_TOKEN = regex.compile(rf"[{_LETTER}--{_UNSPACED}]+|{_LETTER}", regex.VERSION1)


@dataclass(frozen=True)
class Errors:
    missed: int
    false: int
    chained: int


@dataclass(frozen=True)
class Truth:
    documents: int
    judged: list[str]
    pairs: list[tuple[str, str]]
    """Every true pair among the judged documents."""

    def errors(self, removed: Mapping[str, str]) -> Errors:
        """`removed` gives, for the id of each removed document, the id of its kept one."""
        missed = sum(a not in removed and b not in removed for a, b in self.pairs)
        links = networkx.Graph()
        links.add_nodes_from(name for name in self.judged if name in removed)
        links.add_edges_from(
            (a, b) for a, b in self.pairs if removed.get(a, a) == removed.get(b, b)
        )
        false = chained = 0
        for piece in networkx.connected_components(links):
            kept = next((name for name in piece if name not in removed), None)
            if kept is None:
                false += 1
            else:
                chained += len(piece) - 1 - links.degree(kept)
        return Errors(missed, false, chained)


def shingles(text: str) -> set[int]:
    text = unicodedata.normalize("NFKC", _IGNORABLE.sub("", text))
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text.casefold()))
    shifted = (words[start:] for start in range(min(_SHINGLE_WORDS, len(words))))
    return set(map(hash, zip(*shifted, strict=False)))


def truth_of(corpus: Path, threshold: float) -> Truth:
    """The truth about a plain JSONL file. It is saved beside the file for the next run."""
    saved, status = corpus.with_suffix(".truth.json"), corpus.stat()
    stamp = [status.st_size, status.st_mtime_ns, threshold, _MOST_JUDGED]
    if saved.exists() and (earlier := json.loads(saved.read_bytes())).pop("stamp") == stamp:
        return Truth(**earlier)
    families = _families(corpus)
    documents = sum(map(len, families))
    sample = families[:: math.ceil(documents / _MOST_JUDGED)]
    with ProcessPoolExecutor() as pool:
        several = [family for family in sample if len(family) > 1]
        found = pool.map(partial(_true_pairs, corpus, threshold), several, chunksize=200)
        truth = Truth(documents, list(chain(*sample)), list(chain(*found)))
    saved.write_text(json.dumps({"stamp": stamp, **asdict(truth)}))
    return truth


def _families(corpus: Path) -> list[dict[str, int]]:
    """For each family, its members' ids and the offsets of their lines."""
    families, offset = defaultdict(dict), 0
    with corpus.open("rb", buffering=1 << 20) as lines:
        for line in lines:
            row = json.loads(line)
            families[row.get("origin")][str(row["id"])] = offset
            offset += len(line)
    return list(families.values())


def _true_pairs(corpus: Path, threshold: float, family: dict[str, int]) -> list[tuple[str, str]]:
    """Count what each document shares with every earlier one, shingle by shingle."""
    holders: dict[int, tuple[str, ...]] = {}
    sizes, pairs = {}, []
    for name, held in _shingled(corpus, family):
        sizes[name], known = len(held), set(filter(holders.__contains__, held))
        shared = Counter(chain.from_iterable(map(holders.get, known)))
        for shingle in known:
            holders[shingle] += (name,)
        holders.update(dict.fromkeys(held - known, (name,)))
        for other, both in shared.items():
            if both / (sizes[name] + sizes[other] - both) >= threshold:
                pairs.append((other, name))
    return pairs


def _shingled(corpus: Path, family: dict[str, int]) -> Iterator[tuple[str, set[int]]]:
    with corpus.open("rb") as file:
        for name, offset in family.items():
            file.seek(offset)
            yield name, shingles(json.loads(file.readline())["text"])
