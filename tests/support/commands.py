"""Every command of the command line."""

import functools

import click

from twinsift._cli.main import cli


@functools.cache
def commands():
    """Each by its name, such as "store add". `twinsift` itself has the name ""."""
    return dict(_with_subcommands("", cli))


def _with_subcommands(name, command):
    yield name, command
    for child in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from _with_subcommands(f"{name} {child}".strip(), command.get_command(None, child))
