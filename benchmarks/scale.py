"""Measure `twinsift dedup` on very many articles and on crowded buckets, and print Markdown.

Parts:
  shards     only make the zstd shards, for a later run with the same --keep
  articles   --baseline and --count articles in those shards, within --memory
  audit      --count articles again with --audit, apart, so that the audit's time distorts no ratio
  templates  --pages pages that share three quarters of their text, beside ordinary articles
  copies     --copies copies of one text, beside a tenth as many

Every time is that of a whole process that writes --duplicates. Disk is the peak size of the work
folder. Ten million articles need about 13 GB for their shards.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import zstandard
from contest import THRESHOLD, removed_by_us
from corpus import NEWS, articles, read_runs, row, write_once
from measure import TWINSIFT, CommandError, Run, measure, mebibytes, note, print_table, warmed
from truth import shingles

PARTS = ("shards", "articles", "audit", "templates", "copies")
COSTS = ["Documents", "Removed", "Seconds", "Memory", "Disk"]
BASELINE_SHARDS = 10
PLANTED_SIMILARITY = 0.85


class Benchmark:
    """A method for each part."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.report, self.work = scratch / "duplicates.csv", scratch / "work"

    @cached_property
    def runs(self) -> list[bytes]:
        return read_runs(self.args.source)

    def shards(self) -> list[Path]:
        """The shards, made if need be. The first ten are the baseline."""
        args, each = self.args, self.args.baseline // BASELINE_SHARDS
        folder = (args.keep or self.scratch) / f"{args.generator.stem}-{args.count}-by-{each}"
        paths = [folder / f"{at:05}.jsonl.zst" for at in range(-(-args.count // each))]
        if not all(path.exists() for path in paths):
            folder.mkdir(parents=True, exist_ok=True)
            command = [sys.executable, args.generator, args.source, str(args.count), "-"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=1 << 20) as generator:
                for at, path in enumerate(paths):
                    note(f"Writing {path}")
                    count = min(each, args.count - at * each)
                    write_shard(path, generator.stdout, count)
            os.sync()
        return paths

    def articles(self) -> None:
        shards, budget = self.shards(), ["--memory", self.args.memory]
        small = self._repeated(shards[:BASELINE_SHARDS], THRESHOLD, *budget)
        large = measure(self._command(shards, THRESHOLD, *budget), watch=self.work)
        rows = [[*_costs(run), f"{run.seconds / small.seconds:.1f}"] for run in (small, large)]
        size = sum(path.stat().st_size for path in shards) / 1e9
        title = f"Articles in {size:.1f} GB of zstd shards, with --memory {self.args.memory}"
        print_table(title, [*COSTS, "× the first"], rows)

    def audit(self) -> None:
        options = ["--memory", self.args.memory, "--audit", self.args.audit]
        run = measure(self._command(self.shards(), THRESHOLD, *options), watch=self.work)
        print_table(f"With --audit {self.args.audit}", COSTS, [_costs(run)])
        print(f"```json\n{json.dumps(json.loads(run.stdout)['audit'], indent=2)}\n```\n")

    def templates(self) -> None:
        count, rows, copies = self.args.pages, [], {}
        ordinary = write_once(self.scratch / "ordinary.jsonl", islice(articles(self.runs), count))
        pages = write_once(self.scratch / "pages.jsonl", template_pages(self.runs, count, copies))
        planted = {name for name, similarity in copies.items() if similarity >= PLANTED_SIMILARITY}
        os.sync()
        for threshold in (0.7, THRESHOLD):
            usual, crowded = (self._repeated([path], threshold) for path in (ordinary, pages))
            removed = removed_by_us(self.report).keys()
            found = len(removed & planted)
            rows.append(
                [
                    threshold,
                    f"{usual.seconds:.2f}",
                    f"{crowded.seconds:.2f}",
                    f"{crowded.seconds / usual.seconds:.1f}",
                    mebibytes(crowded.memory_bytes),
                    len(removed - copies.keys()),
                    f"{found:,} of {len(planted):,} ({found / len(planted):.1%})",
                ]
            )
        header = ["Threshold", "Ordinary, seconds", "Template, seconds", "Ratio", "Memory"]
        header += ["Distinct pages removed", f"Copies at {PLANTED_SIMILARITY} or more found"]
        print_table(f"{count:,} pages on one template", header, rows)

    def copies(self) -> None:
        text, rows = [b"".join(random.Random(0).choices(self.runs, k=40))], []
        for count in (self.args.copies // 10, self.args.copies):
            lines = (row(number, 0, text) for number in range(count))
            path = write_once(self.scratch / "copies.jsonl", lines)
            os.sync()
            rows.append(_costs(self._repeated([path], THRESHOLD, "--memory", self.args.memory)))
            path.unlink()
        print_table(f"Copies of one text, with --memory {self.args.memory}", COSTS, rows)

    def _repeated(self, inputs: Sequence[Path], threshold: float, *options: object) -> Run:
        return warmed(self._command(inputs, threshold, *options), self.args.repeat, self.work)

    def _command(self, inputs: Sequence[Path], threshold: float, *options: object) -> list[object]:
        files = ["--duplicates", self.report, "--work-dir", self.work]
        return [TWINSIFT, "dedup", *inputs, "--threshold", threshold, "--json", *files, *options]


def write_shard(path: Path, lines: Iterator[bytes], count: int) -> None:
    unfinished, written = path.with_suffix(".part"), 0
    with zstandard.open(unfinished, "wb", zstandard.ZstdCompressor(level=1, threads=2)) as file:
        while block := list(islice(lines, min(1000, count - written))):
            file.write(b"".join(block))
            written += len(block)
    if written < count:
        sys.exit(f"The generator stopped after {written:,} of the {count:,} rows of {path}.")
    unfinished.rename(path)


def template_pages(runs: list[bytes], count: int, copies: dict[str, float]) -> Iterator[bytes]:
    """Pages with 10 runs of their own between a shared header and footer of 15 each.

    Any two are near Jaccard 0.6. One in twenty copies an earlier page and rewrites 1 to 36 words of
    its own part; `copies` receives its id and its exact similarity to that page.
    """
    rng = random.Random(0)
    header, footer = (b"".join(rng.choices(runs, k=15)) for _ in range(2))
    originals: list[tuple[int, bytes]] = []
    for number in range(count):
        own = b"".join(rng.choices(runs, k=10))
        if originals and rng.random() < 0.05:
            origin, copied = rng.choice(originals)
            words, length = copied.split(b" "), rng.randint(1, 36)
            start = rng.randrange(len(words) - length)
            words[start : start + length] = own.split(b" ")[:length]
            line = row(number, origin, [header, b" ".join(words), footer])
            both = line, row(origin, origin, [header, copied, footer])
            a, b = (shingles(json.loads(page)["text"]) for page in both)
            copies[json.loads(line)["id"]] = len(a & b) / len(a | b)
            yield line
        else:
            originals.append((number, own))
            yield row(number, number, [header, own, footer])


def _costs(run: Run) -> list[str]:
    summary = json.loads(run.stdout)
    counts = (f"{summary[name]:,}" for name in ("documents", "removed"))
    return [*counts, f"{run.seconds:.1f}", mebibytes(run.memory_bytes), mebibytes(run.disk_bytes)]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add(name: str, meaning: str, **details: object) -> None:
        parser.add_argument(name, help=f"{meaning} (default: %(default)s)", **details)

    add("--parts", "what to do", nargs="+", choices=PARTS, default=PARTS)
    add("--count", "articles in the large run", type=int, default=10_000_000)
    add("--baseline", "articles in the small run", type=int, default=1_000_000)
    add("--memory", "twinsift's budget", default="2GB")
    add("--audit", "documents to audit", type=int, default=6000)
    add("--pages", "pages on one template", type=int, default=100_000)
    add("--copies", "copies of one text", type=int, default=1_000_000)
    add("--repeat", "runs to take the median of, except at --count", type=int, default=3)
    add("--source", "JSONL to splice", type=Path, default=NEWS / "en-reuters-2012.jsonl.gz")
    generator = Path(__file__).with_name("corpus.py")
    add("--generator", "makes the shards' rows as corpus.py does", type=Path, default=generator)
    add("--keep", "a folder in which to keep the shards, and to look for them", type=Path)
    return parser.parse_args()


def main() -> None:
    args = _arguments()
    with tempfile.TemporaryDirectory(prefix="twinsift-scale-") as scratch:
        benchmark = Benchmark(args, Path(scratch))
        for part in args.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
