"""One step of matching reads many files at once, and each is still read by its own rules."""

import csv
import json

import pytest

import twinsift
from tests.support.datasets import EXACTLY, ROWS, removed
from tests.support.stores import removals

REMOVED = {f"d{n}": (f"d{of}", similarity) for n, (of, similarity) in removed().items()}


def json_lines(path, rows, key="text", ending="\n"):
    lines = (json.dumps({"id": row["id"], key: row["text"]}) for row in rows)
    path.with_suffix(".jsonl").write_text("\n".join(lines) + ending)


def table(path, rows, columns=("id", "text"), delimiter=","):
    with path.with_suffix(".csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize(
    "writers",
    [
        [json_lines],
        [lambda *given: json_lines(*given, ending="")],
        [json_lines, lambda *given: json_lines(*given, key="Text")],
        [table, lambda *given: table(*given, columns=("text", "id"))],
        [table, lambda *given: table(*given, delimiter=";"), json_lines],
    ],
)
def test_files_of_any_layouts_give_the_brute_force_result(tmp_path, writers):
    for number, first in enumerate(range(0, len(ROWS), 12)):
        writers[number % len(writers)](tmp_path / f"{number:02}", ROWS[first : first + 12])
    assert removals(twinsift.dedup(tmp_path, **EXACTLY).duplicates) == REMOVED


def test_a_guard_takes_each_row_s_value_from_its_own_folder(tmp_path):
    for name in ("lang=en/a", "lang=en/b", "lang=ru/c", "lang=ru/d"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        json_lines(tmp_path / name, [{"id": name[-1], "text": ROWS[0]["text"]}])
    found = twinsift.dedup(tmp_path, same="lang").duplicates
    assert removals(found) == {"b": ("a", 1.0), "d": ("c", 1.0)}
