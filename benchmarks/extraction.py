"""Score main-text extraction against marked article bodies, and time it on one core and on all.

Precision and recall are taken over each page's word 4-grams and averaged over the pages.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from twinsift._io.corpus import open_corpus
from twinsift._settings.read import read_settings


def grams(text: str) -> Counter:
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def extract(paths: list[Path], workers: int | None = None) -> dict[str, str]:
    """The main text of each file by its name, through the reader that every command uses."""
    with open_corpus(paths, read_settings(), workers=workers) as corpus:
        return {Path(row["id"]).name: row["text"] for row in corpus.table().to_pylist()}


def read_jsonl(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def score_bodies(marked: list[dict], texts: dict[str, str]) -> None:
    precisions, recalls = [], []
    for page in marked:
        found, expected = grams(texts[page["file"]]), grams(page["text"])
        common = (found & expected).total()
        precisions.append(common / max(found.total(), 1))
        recalls.append(common / max(expected.total(), 1))
    precision, recall = mean(precisions), mean(recalls)
    f1 = 2 * precision * recall / (precision + recall)
    print(
        f"{len(marked)} marked bodies: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
    )


def score_phrases(marked: list[dict], texts: dict[str, str]) -> None:
    for key, label in (("with", "article"), ("without", "boilerplate")):
        found = [phrase in texts[page["file"]] for page in marked for phrase in page[key]]
        print(f"{label} phrases in the text of {len(marked)} pages: {sum(found)} of {len(found)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=Path, default=Path("../shared/data/pages"))
    parser.add_argument("--repeat", type=int, default=0, help="time this many copies of the pages")
    arguments = parser.parse_args()
    paths = sorted(arguments.pages.glob("*.html.gz"))
    texts = extract(paths)
    score_bodies(read_jsonl(arguments.pages / "expected.jsonl"), texts)
    score_phrases(read_jsonl(arguments.pages / "expected-phrases.jsonl"), texts)
    for workers in (1, None) if arguments.repeat else ():
        start = time.perf_counter()
        extract(paths * arguments.repeat, workers)
        rate = len(paths) * arguments.repeat / (time.perf_counter() - start)
        print(f"{'one core' if workers else 'all cores'}: {rate:.0f} pages a second")


if __name__ == "__main__":
    main()
