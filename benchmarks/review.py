"""Time every screen and decision of the review page on a large store.

A real `twinsift serve` answers on 127.0.0.1. A decision's time includes the screen that follows it.
Everything is timed three times: while the server is still giving the stored articles their
suggestions in the background, once it has finished, and while it applies changed mappings to a
seventh of them. The store starts in the page cache, and the first request of each kind counts.
The scratch store, and for a while a copy of the corpus, lie under TMPDIR.
"""

import argparse
import html
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from store import read_through

import twinsift

TWINSIFT = [sys.executable, "-m", "twinsift"]
SCREENS = {
    "duplicates": "/",
    "duplicates, 900 skipped": "/?skip=900",
    "largest clusters": "/clusters",
    "newest clusters": "/clusters?order=newest",
    "feeds": "/feeds",
    "mappings": "/mappings",
    "history": "/history",
    "model": "/categories/model",
}
PAUSE_SECONDS = 0.05
STILL_CATEGORISING = re.compile("still being categorised|Categorising new articles")


def fill(store: Path, corpus: Path, texts: list[str]) -> None:
    """Each article gets one of 200 sources, a tag that a seventh of all have, and a rare tag.

    The model learns arbitrary labels, so it is sure of nothing and every article waits.
    """
    tagged = store.with_name("tagged.jsonl")
    with corpus.open("rb") as lines, tagged.open("wb") as output:
        for n, line in enumerate(lines):
            details = f'"source": "feed-{n % 200}", "tags": ["section {n % 7}", "name {n // 10}"],'
            output.write(b"{" + details.encode() + line.lstrip()[1:])
    subprocess.run([*TWINSIFT, "store", "add", store, tagged], check=True)
    tagged.unlink()
    rows = [{"text": text, "categories": [f"topic {n % 10}"]} for n, text in enumerate(texts)]
    twinsift.Classifier.train(rows).save(store / "model.npz")


@contextmanager
def served(store: Path) -> Iterator[httpx.Client]:
    command = [*TWINSIFT, "serve", store, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            options = {"follow_redirects": True, "trust_env": False, "timeout": 600}
            with httpx.Client(base_url=url, **options) as client:
                client.get("/api/health")
                yield client
        finally:
            server.terminate()


class Moderator:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    def ask(self, name: str, address: str, form: dict | None = None) -> str:
        # The server holds back its own work while requests come without a break, as no one's do.
        time.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        response = self.client.request("GET" if form is None else "POST", address, data=form)
        self.milliseconds[name].append((time.perf_counter() - started) * 1000)
        return response.raise_for_status().text

    def undo(self, name: str, page: str, back: str) -> None:
        self.ask(name, re.search(r"/history/\d+/undo", page)[0], {"back": back})

    def work(self, text: str, turn: int) -> None:
        pages = {name: self.ask(name, address) for name, address in SCREENS.items()}
        self.ask("the largest story", re.search(r"/articles/\d+", pages["largest clusters"])[0])
        self.ask("check a text", "/check", {"text": text})
        verdict = ("same", "different")[turn % 2]
        found = re.search(r'action="(/pairs/\d+/\d+)".*?</form>', pages["duplicates"], re.DOTALL)
        pair, seen = found[1], hidden_fields(found[0])["seen"]
        form = {"verdict": verdict, "seen": seen, "back": "/"}
        page = self.ask(f"decide: {verdict}", pair, form)
        if turn % 3 == 0:
            self.undo("undo a pair", page, "/")
        self.file()

    def remap(self, turn: int) -> None:
        back = "/mappings"
        mapping = {"tag": f"section {turn % 7}", "to": "topic 0", "back": back}
        self.undo("undo a mapping", self.ask("map a tag", back, mapping), back)

    def file(self) -> None:
        back = "/categories"
        if "article" in (form := hidden_fields(self.ask("categories", back))):
            self.ask("accept one", back, form | {"accept": form["article"][0], "back": back})
        if "article" in (form := hidden_fields(self.ask("categories", back))):
            page = self.ask("accept a page", "/categories/bulk", form | {"back": back})
            self.undo("undo a page", page, back)


def hidden_fields(page: str) -> dict[str, list[str]]:
    fields = defaultdict(list)
    for name, value in re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', page):
        fields[name].append(html.unescape(value))
    return dict(fields)


def measure(client: httpx.Client, texts: list[str], title: str, *, remap: bool = False) -> None:
    moderator = Moderator(client)
    for turn, text in enumerate(texts):
        if remap:
            moderator.remap(turn)
        moderator.work(text, turn)
    print(f"\n{title:<36}{'median':>8}{'slowest':>9}")
    for name, times in moderator.milliseconds.items():
        print(f"  {name:<34}{statistics.median(times):5.0f} ms{max(times):6.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSONL with a text field, and some near-copies")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    with options.corpus.open("rb") as lines:
        texts = [json.loads(line)["text"] for line in itertools.islice(lines, 500)]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        fill(store, options.corpus, texts)
        read_through(store)
        with served(store) as client:
            started = time.perf_counter()
            measure(client, texts[: options.rounds], "While articles are being categorised")
            if not STILL_CATEGORISING.search(client.get("/categories").text):
                print("Categorising ended before those rounds did. Use a larger corpus.")
            while STILL_CATEGORISING.search(client.get("/categories").text):
                time.sleep(2)
            print(f"\nFiling took {time.perf_counter() - started:.0f} s.")
            measure(client, texts[-options.rounds :], "With every article categorised")
            measure(client, texts[: options.rounds], "While mappings are being applied", remap=True)


if __name__ == "__main__":
    main()
