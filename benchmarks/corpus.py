"""Write articles with planted near-copies, spliced from the texts of any JSONL file.

An original is 15 to 65 runs of 12 words from SOURCE. Where a script has no spaces, two characters
count as a word. One row in five copies an earlier original and replaces up to 30% of its runs.
`origin` is the id of that original, or an original's own. A smaller corpus is the start of a
larger one with the same seed.
"""

import argparse
import gzip
import json
import random
import sys
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import IO

import regex

NEWS = Path(__file__).resolve().parents[2] / "shared/data/news"
_RUN_WORDS = 12
_REMEMBERED_ORIGINALS = 200_000
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?:[{_UNSPACED}]{{1,2}}[^ {_UNSPACED}]*|[^ {_UNSPACED}]+) ?")


def open_source(path: Path) -> IO[bytes]:
    if not path.is_file():
        sys.exit(f"{path} is not there. Name a JSONL file of articles: see --help.")
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def read_runs(source: Path) -> list[bytes]:
    """The distinct runs of `source`, escaped for JSON, so that a text is their concatenation."""
    runs = {}
    with open_source(source) as lines:
        for line in lines:
            words = _WORD.findall(" ".join(json.loads(line)["text"].split()) + " ")
            for end in range(_RUN_WORDS, len(words) + 1, _RUN_WORDS):
                runs["".join(words[end - _RUN_WORDS : end])] = None
    return [json.dumps(run, ensure_ascii=False)[1:-1].encode() for run in runs]


def row(number: int, origin: int, runs: Iterable[bytes]) -> bytes:
    return b'{"id": "d%d", "origin": "d%d", "text": "%b"}\n' % (number, origin, b"".join(runs))


def articles(runs: list[bytes], seed: int = 0) -> Iterator[bytes]:
    """Rows without end, in bounded memory. Any earlier original is as likely to be copied."""
    rng = random.Random(seed)
    originals: list[tuple[int, list[bytes]]] = []
    seen = 0
    for number in count():
        if originals and rng.random() < 0.2:
            origin, text = rng.choice(originals)
            yield row(number, origin, _edited(text, runs, rng))
            continue
        text = rng.choices(runs, k=rng.randint(15, 65))
        seen += 1
        if seen <= _REMEMBERED_ORIGINALS:
            originals.append((number, text))
        elif (place := rng.randrange(seen)) < _REMEMBERED_ORIGINALS:
            originals[place] = number, text
        yield row(number, number, text)


def _edited(text: list[bytes], runs: list[bytes], rng: random.Random) -> list[bytes]:
    replaced = set(rng.sample(range(len(text)), int(0.3 * rng.random() * len(text))))
    return [rng.choice(runs) if at in replaced else run for at, run in enumerate(text)]


def write_once(path: Path, rows: Iterable[bytes]) -> Path:
    """Write `rows` to `path`, unless an earlier run finished doing so."""
    if not path.exists():
        unfinished = path.with_suffix(".part")
        with unfinished.open("wb", buffering=1 << 20) as file:
            file.writelines(rows)
        unfinished.rename(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="JSONL with a `text` field, plain or .gz")
    parser.add_argument("count", type=int)
    parser.add_argument("output", help="a file, or - for standard output")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    rows = islice(articles(read_runs(args.source), args.seed), args.count)
    with open(sys.stdout.fileno() if args.output == "-" else args.output, "wb", 1 << 20) as file:
        file.writelines(rows)


if __name__ == "__main__":
    main()
