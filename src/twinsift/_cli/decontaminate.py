"""`twinsift decontaminate`."""

import time
from typing import Any

import click

from twinsift._cli import options, outputs
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._text.strings import counted

_NAMED_IDS = 5


class _Command(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let one --benchmark take several files, as the shell makes of `tests/*.jsonl`, unless
        that would leave no input."""
        spread: list[str] = []
        for argument in args:
            if spread[-2:-1] == ["--benchmark"] and not argument.startswith("-"):
                spread.append("--benchmark")
            spread.append(argument)
        inputs = self.make_parser(ctx).parse_args(list(spread))[0]["inputs"]
        return super().parse_args(ctx, spread if isinstance(inputs, tuple) and inputs else args)


@click.command(
    cls=_Command,
    example="shards/ --benchmark quiz.jsonl -o clean/ --hits hits.csv",
    most_used=("--benchmark", "--benchmark-text", "--output", "--hits", "--text"),
)
@options.inputs
@click.option(
    "--benchmark",
    metavar="FILE...",
    multiple=True,
    required=True,
    help="The test sets: files, folders, globs or URLs.",
)
@click.option(
    "--benchmark-text",
    metavar="COL",
    multiple=True,
    help="Column of an item; repeat it, the question first. Each file uses those that it has.  "
    "[default: the usual names]",
)
@outputs.output
@click.option("--hits", metavar="FILE", help="List where each item was found, and how much of it.")
@click.option(
    "--threshold", type=float, help="Least share of an item that counts as a leak.  [default: 0.7]"
)
@options.shared("--normalise")
@outputs.output_format
@outputs.compression_level
@options.text_options
@options.shared("--bad-rows")
@options.resource_options
@options.reported
def decontaminate(inputs: tuple[str, ...], benchmark: tuple[str, ...], **given: Any) -> None:
    """Remove the documents that hold a benchmark's item, or most of one."""
    started = time.monotonic()
    options.one_use_of_stdout(given["output"], given["hits"], given["bad_rows"])
    from twinsift._api.decontaminate import decontaminate as run
    from twinsift._io.files.locations import Location

    data, tests = ([Location(name) for name in names] for names in (inputs, benchmark))
    summary = run(data, benchmark=tests, **given).summary
    summarise(summary, _message(summary, given, time.monotonic() - started))


def _message(summary: dict[str, Any], given: dict[str, Any], seconds: float) -> str:
    share = summary["removed"] / max(summary["documents"], 1)
    lines = [
        f"{counted(summary['documents'], 'document')}: {summary['kept']:,} kept, "
        f"{summary['removed']:,} removed ({share:.1%}), in {seconds:.1f} s.",
        *map(_benchmark_line, summary["benchmarks"]),
    ]
    lines += outputs.wrote(given["output"], given["hits"]) or [
        "No rows were written: add -o FILE for the kept ones, --hits FILE for the leaks."
    ]
    return "\n".join(lines) + set_aside(summary, given)


def _benchmark_line(benchmark: dict[str, Any]) -> str:
    line = (
        f"{benchmark['file']} ({', '.join(benchmark['columns'])}): {benchmark['leaked']:,} of "
        f"{counted(benchmark['items'], 'item')} leaked"
    )
    if partial := benchmark["leaked"] - benchmark["leaked_whole"]:
        line += f" ({partial:,} only in part)"
    if ids := benchmark["unchecked_ids"]:
        named = ", ".join(map(str, ids[:_NAMED_IDS]))
        line += f". Too short to check: {counted(len(ids), 'item')} ({named}"
        line += " and more, which --json lists)" if len(ids) > _NAMED_IDS else ")"
    return line + "."
