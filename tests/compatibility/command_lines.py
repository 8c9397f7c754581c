"""Running command lines in this process."""

import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout

from tests.compatibility.values import read_output, stable
from twinsift._cli.main import run

_OUTPUT_OPTIONS = ("-o", "--duplicates", "--bad-rows", "--cuts", "--hits")


def execute(line):
    """The exit status, standard output and standard error."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run(shlex.split(line))
    return status, out.getvalue(), err.getvalue()


def answer(line):
    """What a command prints with --json, and the rows of each file that it writes."""
    status, out, err = execute(f"{line} --json")
    assert status == 0, f"twinsift {line}\n{err}"
    words = shlex.split(line)
    files = {flag: words[words.index(flag) + 1] for flag in _OUTPUT_OPTIONS if flag in words}
    return {"--json": json.loads(out)} | {flag: read_output(name) for flag, name in files.items()}


def answers(*lines, keep=stable):
    """Run the lines in order, and give what `keep` leaves of each one's answer."""
    return {line: keep(answer(line)) for line in lines}
