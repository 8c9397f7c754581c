"""The entry point, and the one place where errors become exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from twinsift._cli.console import say
from twinsift._cli.help import CommandGroup
from twinsift._cli.interrupts import Interrupts
from twinsift._cli.repeated import repeated_options
from twinsift.errors import TwinsiftError, UsageError

# Each command is the function of that name in the module of that name.
_COMMANDS = {
    "Clean a corpus": ("dedup", "strip", "decontaminate"),
    "Find who reprinted what": ("passages", "pairs", "stories"),
    "Run a news desk": ("feeds", "serve", "store", "categories"),
    "Choose a method and a threshold": ("compare", "evaluate", "curve"),
    "Describe each document": ("keywords", "fingerprint"),
}
_STOPPED = 128 + signal.SIGINT
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_interrupts = Interrupts()


class _LazyGroup(CommandGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def sections(self, ctx: click.Context) -> dict[str, Sequence[str]]:
        return dict(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"twinsift._cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        for message in repeated_options(command, ctx, arguments) if command else ():
            say(f"Warning: {message}", always=True)
        return name, command, arguments


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="twinsift", message="twinsift %(version)s")
def cli() -> None:
    """Find copied and near-copied text, with an exact reason for every removal.

    \b
    Start with:
      twinsift dedup news.jsonl -o clean.jsonl --duplicates duplicates.csv
    """
    _interrupts.caught_by_command = click.get_current_context().invoked_subcommand == "serve"


def run(arguments: list[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    try:
        with _interrupts.command():
            status = cli.main(arguments, prog_name="twinsift", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt) as stop:
        # Click takes every EOFError for Ctrl-D at a prompt.
        if isinstance(stop.__cause__, EOFError):
            raise stop.__cause__ from None
        say("Stopped.", always=True)
        return _STOPPED
    except (TwinsiftError, OSError) as error:
        say(f"Error: {error}", always=True)
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        say("Error: out of memory. Set --memory to what this machine can spare.", always=True)
        return 1
    return status if isinstance(status, int) else 0


def main() -> NoReturn:
    # Our own threads do the work; a pool for BLAS would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _interrupts.install()
    # Collecting garbage among freshly imported modules would take a fifth of a small job's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run()
    if status == _STOPPED:
        # All is cleaned up, but an ordinary exit would wait for any thread that is compiling.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)
