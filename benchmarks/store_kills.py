"""Kill a writer at random moments, and see that the store loses nothing that it acknowledged.

    python benchmarks/store_kills.py --kills 200

A child process adds, updates, removes and compacts, and reports each step before and after it.
After each kill the store must hold exactly what it held before the unfinished step or after it,
and `check` must pass without rebuilding anything.
"""

import argparse
import functools
import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from twinsift import Store

MOST_DOCUMENTS = 2500


@functools.lru_cache(4 * MOST_DOCUMENTS)
def text_of(version: int) -> str:
    """One of 2,000 stories, lightly edited, so that many texts copy each other."""
    story, edits = random.Random(version % 2000), random.Random(version)
    words = [f"w{word}" for word in story.choices(range(10**6), k=100)]
    for _ in range(edits.randrange(4)):
        words[edits.randrange(100)] = "edited"
    return " ".join(words)


def next_step(rng: random.Random, held: dict[str, int]) -> tuple[str, dict[str, int | None]]:
    """A kind of step, and the text version that it gives each id (None removes the id)."""
    kind = rng.choice(["add", "add", "update", "remove", "remove", "compact"]) if held else "add"
    if kind == "compact":
        return kind, {}
    if kind == "add" and len(held) < MOST_DOCUMENTS:
        versions = [rng.getrandbits(48) for _ in range(rng.choice([1, 20, 500]))]
        return kind, {f"d{version}": version for version in versions}
    if kind == "update":
        return kind, {rng.choice(sorted(held)): rng.getrandbits(48)}
    ids = rng.sample(sorted(held), min(len(held), rng.choice([1, 20, 300])))
    return "remove", dict.fromkeys(ids)


def applied(held: dict[str, int], changes: dict[str, int | None]) -> dict[str, int]:
    return {id: version for id, version in (held | changes).items() if version is not None}


def take_step(store: Store, kind: str, changes: dict, starting=lambda: None) -> None:
    rows = [{"id": id, "text": text_of(version)} for id, version in changes.items() if version]
    starting()
    if kind == "compact":
        store.compact()
    elif kind == "remove":
        store.remove(changes)
    else:
        store.add(rows, update=True)


def write_for_ever(folder: Path, held: dict[str, int], seed: int, log: Path) -> None:
    rng = random.Random(seed)
    with Store(folder) as store, log.open("a", buffering=1) as report:
        while True:
            step = next_step(rng, held)
            take_step(store, *step, lambda step=step: print(json.dumps(step), file=report))
            print(json.dumps(None), file=report)
            held = applied(held, step[1])


def kill_a_writer(folder: Path, held: dict[str, int], rng: random.Random) -> list:
    """The steps that it began, each followed by None if it was acknowledged."""
    log, seed = folder.with_name("log"), rng.getrandbits(64)
    log.write_text("")
    if (child := os.fork()) == 0:
        try:
            write_for_ever(folder, held, seed, log)
        finally:
            traceback.print_exc()
            os._exit(1)
    deadline = time.monotonic() + 30
    while not log.stat().st_size and time.monotonic() < deadline:
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.3))
    os.kill(child, signal.SIGKILL)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        sys.exit("The writer failed by itself.")
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]]


def verify(folder: Path, possible: list[dict[str, int]]) -> dict[str, int]:
    with Store(folder, create=False) as store:
        report, table = store.check(), store.export()
    if not report["ok"] or report["rebuilt"]:
        sys.exit(f"check failed: {report}")
    stored = dict(zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True))
    for held in possible:
        if held.keys() == stored.keys() and all(stored[id] == text_of(held[id]) for id in held):
            return held
    sys.exit("The store holds neither what it held before the last step nor after it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, during, acknowledged = random.Random(arguments.seed), Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder, held = Path(scratch, "store"), {f"d{n}": n for n in range(1, 5000, 5)}
        with Store(folder) as store:
            take_step(store, "add", held)  # Children inherit the kernels that this loads.
        for _ in range(arguments.kills):
            kind, changes = "idle", {}
            for step in kill_a_writer(folder, held, rng):
                if step is None:
                    held, acknowledged = applied(held, changes), acknowledged + 1
                kind, changes = step or ("idle", {})
            during[kind] += 1
            held = verify(folder, [held, applied(held, changes)])
    print(json.dumps({"kills": during.total(), "during": during, "acknowledged": acknowledged}))


if __name__ == "__main__":
    main()
