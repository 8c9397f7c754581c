"""Finding the header of a table that may have a title above it."""

from collections.abc import Sequence

from twinsift._io.fields import Wanted, record_fields
from twinsift.errors import InputError

SEARCHED_ROWS = 50
_LONGEST_NAME = 40


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> int | None:
    """The first row that names the wanted columns and is wider than anything above it.

    The second condition keeps a data cell that happens to say "text" from passing for a header.
    """
    widest = 0
    for place, row in enumerate(rows):
        named = wanted.find(dict.fromkeys(row), record_fields)
        if not wanted.missing(named) and _width(row) and _may_be_title(widest, rows, place):
            return place
        widest = max(widest, _width(row))
    return None


def likeliest_header(rows: Sequence[Sequence[str]]) -> Sequence[str]:
    """The row to show in an error when none has the wanted columns."""
    widths = [_width(row) for row in rows]
    usual = max(filter(None, widths), key=widths.count, default=0)
    return next((row for row in rows if _width(row) >= usual), ())


def header_columns(header: Sequence[str], wanted: Wanted, name: str) -> dict[str, int]:
    """The place of each wanted column. An input that lacks one, or has it twice, is refused."""
    paths = wanted.find(dict.fromkeys(header), record_fields)
    wanted.require(paths, name, (cell for cell in header if cell.strip()))
    for path in paths.values():
        if header.count(path[0]) > 1:
            raise InputError(f"{name} has two columns named {path[0]!r}. Rename one of them.")
    return {asked: header.index(path[0]) for asked, path in paths.items()}


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _may_be_title(widest: int, rows: Sequence[Sequence[str]], place: int) -> bool:
    """Whether the rows above `place`, the widest of which has `widest` cells, can be a title."""
    if widest < _width(rows[place]):
        return True
    # A title as wide as the header needs a blank row below it, and a header that is all names.
    wordy = all(len(cell) <= _LONGEST_NAME and not cell.isdigit() for cell in rows[place])
    return wordy and not _width(rows[place - 1])
