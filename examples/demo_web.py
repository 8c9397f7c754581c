"""Serve a scratch store that is filled from the examples, with work waiting in both queues.

Arguments go to `twinsift serve`, as in `--port 8080`. The store is deleted when the server stops.
"""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parent
LABELLED = ["labelled.csv", "labelled_local.csv"]
TWINSIFT = [sys.executable, "-m", "twinsift"]


def fill(store: Path) -> None:
    for command in (
        ["store", "add", store, EXAMPLES / "news.jsonl", EXAMPLES / "review.jsonl"],
        ["store", "add", store, EXAMPLES / "unlabelled.csv"],
        ["categories", "train", *(EXAMPLES / name for name in LABELLED), "--model", store],
    ):
        subprocess.run([*TWINSIFT, *command, "--quiet"], check=True)


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="twinsift-") as folder:
        store = Path(folder, "demo")
        print("Filling a store from the examples...", file=sys.stderr)
        fill(store)
        server = subprocess.Popen([*TWINSIFT, "serve", store, *sys.argv[1:]])
        # The store may go only once the server has let go of it.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: server.terminate())
        return server.wait()


if __name__ == "__main__":
    sys.exit(main())
