"""The manual is checked against the product: its examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import twinsift
from twinsift._cli.main import cli as group

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(command=group, name="twinsift"):
    yield name, command
    for child in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, child), f"{name} {child}")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    names = {}
    for kind, block in BLOCK.findall(page.read_text()):
        if kind == "python":
            exec(block, names)
            continue
        for line in re.findall(r"^\$ (.*)", block.replace("\\\n", " "), re.MULTILINE):
            if line.startswith("twinsift ") and not re.search("[|<>$]", line):
                outcome = cli(*shlex.split(line, comments=True)[1:])
                assert outcome.status == 0, f"{line}\n{outcome.err}"
            else:
                subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


@pytest.mark.parametrize(
    "name", [n for n in twinsift.__all__ if not n.endswith(("Error", "Warning"))]
)
def test_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(twinsift, name), name):
        runner.run(example)
    assert runner.tries
    assert not runner.failures


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in commands():
        assert name.removeprefix("twinsift ") in manual
        for option in command.params:
            flags = [flag for flag in option.opts + option.secondary_opts if flag.startswith("-")]
            found = any(re.search(rf"(?<![\w-]){flag}(?![\w-])", manual) for flag in flags)
            assert found or not flags, f"{name} {flags}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
