"""Time search and Check a text on a large store, through a real `twinsift serve` on 127.0.0.1.

Give an existing store, which gets its search index if it has none, or a JSONL corpus. That goes
into a scratch store under TMPDIR, with 200 sources, 10 categories and 10,000 articles a day.
Queries come from stored articles drawn at random. The store starts in the page cache.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
from review import TWINSIFT, served
from store import read_through

from twinsift._service.search import index_waiting
from twinsift._store.engine import Engine
from twinsift._store.results import plain_document

START = 1_700_000_000
COMMON = "the of to and in said for on that with percent year".split()  # noqa: SIM905


def fill(store: Path, corpus: Path) -> None:
    dated = store.with_name("dated.jsonl")
    with corpus.open("rb") as lines, dated.open("w") as output:
        for n, line in enumerate(lines):
            row = json.loads(line)
            details = {
                "title": " ".join(row["text"].split()[:8]),
                "url": f"https://site{n % 200}.example/{n}",
                "source": f"site{n % 200}.example",
                "published": START + int(n * 8.64),
                "categories": [f"topic {n // 7 % 10}"],
            }
            print(json.dumps(details | row), file=output)
    subprocess.run([*TWINSIFT, "store", "add", store, dated], check=True)
    dated.unlink()


def indexed_sample(store: Path, count: int) -> list[dict]:
    with Engine(store) as engine:
        with engine.read() as reader:
            waiting, documents = reader.search_index.waiting(), reader.counts()[0]
            numbers = random.Random(0).sample(range(1, documents + 1), count)
            articles = list(map(plain_document, reader.documents(numbers)))
        size, started = (store / "store.sqlite").stat().st_size, time.perf_counter()
        index_waiting(engine)
    grown = (store / "store.sqlite").stat().st_size - size
    print(
        f"Indexed {waiting:,} of {documents:,} articles in {time.perf_counter() - started:.0f} s, "
        f"which added {grown / 1e6:,.0f} MB to {size / 1e6:,.0f} MB."
    )
    return articles


def queries(article: dict, rng: random.Random) -> dict[str, dict]:
    words, common = article["text"].split(), rng.choice(COMMON)
    day = (article["published"] or article["added"])[:10]
    filters = {
        "source": {"source": article["source"] or "none"},
        "category": {"category": next(iter(article["categories"]), "none")},
        "categorised": {"categorised": rng.choice(["automatic", "given", "waiting", "moderated"])},
        "day": {"since": day, "until": day},
    }
    return {
        "a common word": {"q": common},
        "three common words": {"q": " ".join(rng.sample(COMMON, 3))},
        "three of an article's words": {"q": " ".join(rng.sample(words, min(3, len(words))))},
        "a headline": {"q": article["title"] or " ".join(words[:8])},
        "a link or an id": {"q": article["url"] or article["id"]},
        **{f"a common word and {name}": {"q": common} | own for name, own in filters.items()},
        **{f"{name} alone": own for name, own in filters.items()},
        "a common word and three filters": {"q": common}
        | filters["source"]
        | filters["category"]
        | filters["day"],
    }


def measure(client: httpx.Client, articles: list[dict]) -> None:
    rng, found = random.Random(0), 0
    times: dict[str, list[float]] = {}

    def ask(name: str, method: str, address: str, **sent: dict) -> str:
        started = time.perf_counter()
        answer = client.request(method, address, **sent).raise_for_status()
        times.setdefault(name, []).append((time.perf_counter() - started) * 1000)
        return answer.text

    for article in articles:
        for name, query in queries(article, rng).items():
            ask(name, "GET", "/api/documents", params=query)
            ask("all of those, on the page", "GET", "/search", params=query)
        text = article["text"]
        fifth = text[2 * len(text) // 5 : 3 * len(text) // 5]
        found += "Contains " in ask(
            "check a fifth of a text", "POST", "/check", data={"text": fifth}
        )
    print(f"{'':<36}{'median':>8}{'slowest':>9}")
    for name, each in times.items():
        print(f"{name:<36}{statistics.median(each):5.0f} ms{max(each):6.0f} ms")
    print(f"Found {found} of {len(articles)} excerpts.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="a store, or JSONL with a text field")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = options.input if options.input.is_dir() else Path(folder, "store")
        if store != options.input:
            fill(store, options.input)
        articles = indexed_sample(store, options.rounds)
        read_through(store)
        with served(store) as client:
            measure(client, articles)


if __name__ == "__main__":
    main()
