"""Timings taken inside a process of their own, printed as JSON.

`probes.py parse FILE` times Arrow's streaming parse of the ids and texts, without start-up.
`probes.py twinsift ARGUMENTS...` runs that command line and times each of its stages.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def parse_seconds(path: str) -> float:
    import pyarrow as pa
    from pyarrow import json as arrow_json

    fields = pa.schema({"id": pa.string(), "text": pa.string()})
    options = arrow_json.ParseOptions(fields, unexpected_field_behavior="ignore")
    started = time.perf_counter()
    for _ in arrow_json.open_json(path, parse_options=options):
        pass
    return time.perf_counter() - started


def stage_seconds(arguments: list[str]) -> dict[str, float]:
    from twinsift._cli.main import main
    from twinsift._progress import shown_on

    seconds: dict[str, float] = defaultdict(float)
    open_stages: list[str] = []
    last = time.perf_counter()

    def charge() -> None:
        """Stages nest, so time goes to the innermost and is counted once."""
        nonlocal last
        now = time.perf_counter()
        if open_stages:
            seconds[open_stages[-1]] += now - last
        last = now

    @contextmanager
    def stopwatch(name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        charge()
        open_stages.append(name)
        yield lambda _: None
        charge()
        open_stages.remove(name)

    sys.argv[1:] = arguments
    try:
        with shown_on(stopwatch):
            main()
    except SystemExit as ending:
        if ending.code:
            raise
    return seconds


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["parse", path]:
            print(json.dumps(parse_seconds(path)))
        case ["twinsift", *arguments]:
            print(json.dumps(stage_seconds(arguments)))
        case _:
            sys.exit(__doc__)
