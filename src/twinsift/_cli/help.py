"""How commands describe themselves: an example, then options in sections, the most used first."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

_PATH_METAVAR = re.compile(r"\b(INPUT|FILE|FOLDER|DIR|STORE|REFERENCE|PAIRS|LIST|OPML|A|B)\b")
_MOST_USED, _OWN = "Most used", "More options"
SECTIONS = ("Input", "Matching", "Guards", "Resources", "Messages")


class _PathText(click.types.StringParamType):
    """A shell that asks us for completions offers file names only where we tell it to."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


class SharedOption(click.Option):
    """An option of many commands. Their help lists it under `section`, one of `SECTIONS`."""

    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


class Command(click.Command):
    """`example` is a call, without the command's name. `most_used` are flags, in their order."""

    def __init__(
        self, *arguments: Any, example: str, most_used: Sequence[str] = (), **settings: Any
    ) -> None:
        super().__init__(*arguments, **settings)
        self.example = example
        by_flag = {flag: parameter for parameter in self.params for flag in parameter.opts}
        self._most_used = [by_flag[flag] for flag in most_used]
        for parameter in self.params:
            if _PATH_METAVAR.search(parameter.metavar or parameter.human_readable_name):
                parameter.type = _PathText()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self.example}\n")
        sections = defaultdict(list)
        for parameter in dict.fromkeys([*self._most_used, *self.get_params(ctx)]):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[self._section(parameter)].append(row)
        for name in (_MOST_USED, _OWN, *SECTIONS):
            if name in sections:
                with formatter.section("Options" if name == _OWN and not self._most_used else name):
                    formatter.write_dl(sections[name])

    def _section(self, parameter: click.Parameter) -> str:
        if parameter in self._most_used:
            return _MOST_USED
        if isinstance(parameter, SharedOption):
            return parameter.section
        return "Messages" if "--help" in parameter.opts else _OWN


class CommandGroup(click.Group):
    """Lists its commands in the order in which they were added, each with its whole summary."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def sections(self, ctx: click.Context) -> dict[str, Sequence[str]]:
        return {"Commands": self.list_commands(ctx)}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in self.sections(ctx).items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(heading):
                formatter.write_dl([(n, c.get_short_help_str(200)) for n, c in commands if c])
