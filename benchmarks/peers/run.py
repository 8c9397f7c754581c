"""Do the whole job with one peer: read JSONL, sketch word 5-grams, and write `id,cluster`.

`cluster` is the row number of the first document of a connected component. No peer checks exact
similarity. Each is driven by the fastest route found, with any step that it lacks done in NumPy.
"""

import argparse
import csv
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from job import Job

PEERS = sorted(path.stem.removeprefix("with_") for path in Path(__file__).parent.glob("with_*.py"))
# No telemetry, no look-ups and no progress bars; and no BLAS threads, which only slow the start.
QUIET = {
    "DAFT_ANALYTICS_ENABLED": "0",
    "DAFT_PROGRESS_BAR": "0",
    "DO_NOT_TRACK": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "SCARF_NO_ANALYTICS": "true",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--threshold", type=float, default=0.8)
    parser.add_argument("--procs", type=int, default=2, help="processes or threads")
    args = parser.parse_args()

    os.environ.update(QUIET)  # before the peer is imported
    peer = import_module(f"with_{args.peer}")
    ids, links = peer.find_links(Job(args.input, args.threshold, args.procs))
    with open(args.output, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "cluster"])
        writer.writerows(zip(ids, first_of_component(len(ids), links), strict=True))


def first_of_component(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """Union-find in which every row points at an earlier one, or at itself."""
    earlier = list(range(count))
    for a, b in links:
        while (above_a := earlier[a]) != (above_b := earlier[b]):
            if above_a < above_b:
                earlier[b], b = above_a, above_b
            else:
                earlier[a], a = above_b, above_a
    for row, above in enumerate(earlier):
        earlier[row] = earlier[above]
    return earlier


if __name__ == "__main__":
    main()
