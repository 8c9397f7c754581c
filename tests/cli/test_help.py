import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.support.commands import commands

LEAVES = [name for name, command in commands().items() if not isinstance(command, click.Group)]


@pytest.mark.parametrize("name", LEAVES)
def test_help_gives_a_valid_example_and_lists_each_option_once(name, cli):
    command, shown = commands()[name], cli(*name.split(), "--help").out
    example = re.search(rf"^Example:\n  twinsift {name} (.*)", shown, re.MULTILINE)[1]
    assert command.make_context(name, shlex.split(example)).args == []
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", shown, re.MULTILINE)
    options = [p for p in command.params if isinstance(p, click.Option)]
    flags = [next(flag for flag in option.opts if flag.startswith("--")) for option in options]
    assert sorted(listed) == sorted([*flags, "--help"])


def test_the_most_used_options_come_first(cli):
    shown = cli("dedup", "--help").out
    assert re.findall(r"^(\w[\w ]*):$", shown, re.MULTILINE) == [
        *("Example", "Most used", "More options"),
        *("Input", "Matching", "Guards", "Resources", "Messages"),
    ]
    assert "Most used:\n  -o, --output" in shown
    assert shown.index("Guards:") < shown.index("--within") < shown.index("Resources:")


@pytest.mark.parametrize("name", sorted(commands().keys() - LEAVES))
def test_a_group_lists_every_command_with_its_whole_summary(name, cli):
    shown = cli(*name.split(), "--help").out.partition("this message and exit.")[2]
    listed = re.findall(r"^  ([a-z-]+)  ", shown, re.MULTILINE)
    assert listed == commands()[name].list_commands(None)
    assert "..." not in shown


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("twinsift de", "dedup decontaminate"),
        ("twinsift store add desk --pre", "--preset"),
        ("twinsift dedup a.jsonl --preset c", "code"),
        ("twinsift dedup exa", "files"),
        ("twinsift dedup a.jsonl --report r", "files"),
        ("twinsift serve d", "files"),
        ("twinsift dedup a.jsonl --text t", ""),
    ],
)
def test_bash_completes_with_the_line_from_the_manual(line, offered):
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    script = f"""
        {re.search("^eval .*bash_source.*", manual, re.MULTILINE)[0]}
        compopt() {{ [ "$2" = default ] && echo files; }}
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _twinsift_completion twinsift
        echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    printed = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert printed.decode().strip() == offered
