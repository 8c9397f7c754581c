"""The manual is checked against the product: its examples, options and links."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import click
import pytest

import twinsift
from tests.support.commands import commands
from twinsift._cli.help import SharedOption

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
COMMAND_PAGES = {
    "": "cli.md",
    "dedup": "cli.md",
    "pairs": "cli.md",
    "curve": "cli.md",
    "strip": "strip.md",
    "decontaminate": "decontaminate.md",
    "passages": "passages.md",
    "stories": "stories.md",
    "compare": "choosing.md",
    "evaluate": "choosing.md",
    "keywords": "methods.md",
    "fingerprint": "methods.md",
    "store": "store.md",
    "store search": "search.md",
    "store stories": "stories.md",
    "feeds": "feeds.md",
    "categories": "categories.md",
    "serve": "http.md",
}
SECTION_PAGES = {
    "Input": "inputs.md",
    "Matching": "methods.md",
    "Guards": "guards.md",
    "Resources": "scale.md",
    "Messages": "cli.md",
}


def comparable(output):
    """Without what depends on the machine: durations, and the notice of a first run."""
    lines = [line for line in output.splitlines() if not line.startswith("Compiling")]
    return [re.sub(r"in [\d.]+ s\.", "in some seconds.", line) for line in lines]


def output_of(line, cli, background):
    """Run one line of a console block. One that ends in & runs on, and gives its first line."""
    if line.endswith("&"):
        process = subprocess.Popen(shlex.split(line[:-1]), stdout=subprocess.PIPE, text=True)
        background.enter_context(process)
        background.callback(process.terminate)
        return process.stdout.readline()
    if line.startswith("twinsift ") and not re.search("[|<>$]", line):
        outcome = cli(*shlex.split(line, comments=True)[1:])
        assert outcome.status == 0, f"{line}\n{outcome.err}"
        return outcome.out + outcome.err
    shell = ["bash", "-o", "pipefail", "-c", line]
    return subprocess.check_output(shell, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    names = {}
    with ExitStack() as background:
        for kind, block in BLOCK.findall(page.read_text()):
            if kind == "python":
                exec(block, names)
                continue
            for line, shown in CALL.findall(block.replace("\\\n", " ")):
                printed = output_of(line, cli, background)
                if shown or page.parent.name == "guides":
                    assert comparable(printed) == comparable(shown), line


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


@pytest.mark.parametrize("name", commands())
def test_each_option_is_on_the_page_of_its_command(name):
    """A shared option may be on its section's page, if the command's page links there."""
    own = COMMAND_PAGES.get(name) or COMMAND_PAGES[name.split()[0]]
    page = (ROOT / "docs" / own).read_text()
    assert re.search(rf"[` ]{name.rpartition(' ')[2]}\b", page)
    missing = []
    for option in (p for p in commands()[name].params if isinstance(p, click.Option)):
        texts = [page]
        if isinstance(option, SharedOption) and f"]({SECTION_PAGES[option.section]}" in page:
            texts.append((ROOT / "docs" / SECTION_PAGES[option.section]).read_text())
        spellings = "|".join(option.opts)
        if not any(re.search(rf"(?<![\w-])({spellings})(?![\w-])", text) for text in texts):
            missing.append(option.opts)
    assert missing == []


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name != "performance.md"], ids=lambda page: page.name
)
def test_every_option_that_a_page_names_exists(page):
    options = [option for command in commands().values() for option in command.params]
    known = {flag for option in options for flag in option.opts + option.secondary_opts}
    of_other_programs = {"--help", "--long", "--now"}
    assert set(FLAG.findall(page.read_text())) <= known | of_other_programs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
