"""Time what `--report` and `--audit` add to `dedup` on one corpus, and print Markdown.

Every time is that of a whole process that writes --duplicates. The variants take turns, so that a
machine whose speed drifts favours none, and the median of each is shown.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import TWINSIFT, CommandError, measure, mebibytes, median, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--audit", type=int, default=1000, help="0 for none (default: 1000)")
    parser.add_argument("--repeat", type=int, default=5, help="default: 5")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "run.html")
        plain = [TWINSIFT, "dedup", *args.corpus, "--duplicates", Path(scratch, "duplicates.csv")]
        variants = {"Plain": plain, "`--report`": [*plain, "--report", page]}
        if args.audit:
            variants[f"`--audit {args.audit}`"] = [*plain, "--audit", args.audit]
        # The first round fills the page cache and compiles kernels.
        _, *rounds = ([measure(c) for c in variants.values()] for _ in range(args.repeat + 1))
        page_bytes = page.stat().st_size
    runs = [median(each) for each in zip(*rounds, strict=True)]
    rows = [
        [
            name,
            f"{run.seconds:.2f}",
            f"{run.seconds / runs[0].seconds - 1:.0%}",
            f"{run.cpu_seconds:.2f}",
            mebibytes(run.memory_bytes),
        ]
        for name, run in zip(variants, runs, strict=True)
    ]
    print_table(
        "The report and the audit", ["Run", "Seconds", "Added", "CPU seconds", "Memory"], rows
    )
    print(f"The report is {page_bytes / 1000:,.0f} kB.")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
