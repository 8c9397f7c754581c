"""Time the same rows in each format: reading alone on one thread, and the whole `dedup` command."""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from twinsift._io.corpus import open_corpus
from twinsift._io.outputs import Outputs
from twinsift._io.rows import write_rows
from twinsift._settings.read import read_settings

FORMATS = ["jsonl", "csv", "parquet", "arrow", "json", "jsonl.zst", "jsonl.gz"]


def convert(source: Path, target: Path) -> None:
    with open_corpus(source, read_settings()) as corpus, Outputs(corpus.paths) as outputs:
        write_rows(corpus.shards, [None] * len(corpus.shards), outputs.stage(target))


def read(path: Path) -> int:
    with open_corpus(path, read_settings()) as corpus:
        return sum(map(len, corpus.batches()))


def dedup(path: Path) -> int:
    report = path.with_name("duplicates.jsonl")
    command = ["dedup", path, "--threshold", "0.8", "--duplicates", report, "--json"]
    summary = subprocess.check_output([sys.executable, "-m", "twinsift", *command])
    return json.loads(summary)["removed"]


def best(job: Callable[[], int], runs: int) -> tuple[float, int]:
    """The least seconds that `job` took, and its answer."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a JSONL file")
    parser.add_argument("--rows", type=int, default=340_000, help="340,000 articles are 1 GB")
    parser.add_argument("--formats", nargs="+", default=FORMATS, help="the first is the yardstick")
    parser.add_argument("--runs", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.jsonl")
        with arguments.corpus.open("rb") as lines, source.open("wb") as copy:
            copy.writelines(itertools.islice(lines, arguments.rows))
        print("| Format | MB | Reading, s | dedup, s | Against the first | Documents | Removed |")
        print("|---|---|---|---|---|---|---|")
        yardstick = None
        for suffix in arguments.formats:
            path = Path(folder, f"rows.{suffix}")
            convert(source, path)
            reading, documents = best(partial(read, path), arguments.runs)
            whole, removed = best(partial(dedup, path), arguments.runs)
            yardstick = yardstick or whole
            print(
                f"| {suffix} | {path.stat().st_size / 1e6:,.0f} | {reading:.2f} | {whole:.2f} "
                f"| {whole / yardstick:.2f} | {documents:,} | {removed:,} |",
                flush=True,
            )
            path.unlink()


if __name__ == "__main__":
    main()
