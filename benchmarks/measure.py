"""Time a whole process and find its peak memory: `measure.py COMMAND...`, or `measure(command)`.

Memory is the larger of two figures: the peak resident size of the largest process, which the
kernel keeps exactly, and the sampled total of the process tree, in which pages that forked workers
share count once (on Linux). Sampling takes about a fiftieth of one core.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

TWINSIFT = Path(sys.executable).with_name("twinsift")
Command = Sequence[object]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    memory_bytes: int
    disk_bytes: int
    """The peak size of the watched folder."""
    stdout: str
    stderr: str = ""


class CommandError(Exception):
    """A measured command failed."""


def measure(
    command: Command, *, env: Mapping[str, str] | None = None, watch: Path | None = None
) -> Run:
    """Run `command` to its end, with `env` added to the environment."""
    words = [str(word) for word in command]
    environment = {**os.environ, **(env or {})}
    # Without cached bytecode, every program would be charged for compiling its imports.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    # A child inherits its parent's peak resident size, so its parent must be a small process.
    timer = [sys.executable, __file__, *(["--watch", str(watch)] if watch else []), *words]
    done = subprocess.run(timer, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(f"{shlex.join(words)} failed:\n{done.stderr[-2000:]}")
    return replace(Run(**json.loads(done.stdout)), stderr=done.stderr)


def median(runs: Sequence[Run]) -> Run:
    """The run of median time (the slower of two), with the highest peaks of any."""
    return replace(
        sorted(runs, key=lambda run: run.seconds)[len(runs) // 2],
        memory_bytes=max(run.memory_bytes for run in runs),
        disk_bytes=max(run.disk_bytes for run in runs),
    )


def warmed(command: Command, repeat: int, watch: Path | None = None) -> Run:
    """The median of `repeat` runs, after one that fills the page cache and compiles kernels."""
    measure(command)
    return median([measure(command, watch=watch) for _ in range(repeat)])


def mebibytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, with every column but the first aligned right."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"### {title}\n\n{table}\n", flush=True)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class _Sampler(threading.Thread):
    def __init__(self, pid: int, folder: str | None) -> None:
        super().__init__(daemon=True)
        self.memory_bytes = self.disk_bytes = 0
        self._root, self._folder = psutil.Process(pid), folder

    def run(self) -> None:
        while True:
            started = time.thread_time()
            # Processes and files come and go while they are being counted.
            with suppress(psutil.Error):
                self.memory_bytes = max(self.memory_bytes, self._tree_bytes())
            if self._folder:
                with suppress(FileNotFoundError):
                    self.disk_bytes = max(self.disk_bytes, _folder_bytes(self._folder))
            time.sleep(max(0.1, 50 * (time.thread_time() - started)))

    def _tree_bytes(self) -> int:
        children = self._root.children(recursive=True)
        if not children:
            return 0
        sizes = [process.memory_full_info() for process in (self._root, *children)]
        return sum(getattr(size, "pss", size.rss) for size in sizes)


def _folder_bytes(folder: str) -> int:
    return sum(Path(at, name).stat().st_size for at, _, names in os.walk(folder) for name in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watch", metavar="FOLDER", help="also find this folder's peak size")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()

    started = time.perf_counter()
    process = subprocess.Popen(args.command, stdout=subprocess.PIPE, text=True)
    sampler = _Sampler(process.pid, args.watch)
    sampler.start()
    stdout = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if code := os.waitstatus_to_exitcode(status):
        sys.exit(f"Exit status {code}.")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    memory = max(largest, sampler.memory_bytes)
    run = Run(seconds, usage.ru_utime + usage.ru_stime, memory, sampler.disk_bytes, stdout)
    print(json.dumps(asdict(run)))


if __name__ == "__main__":
    main()
