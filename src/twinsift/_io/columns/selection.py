"""Finding the columns that the user named, among an input's fields or in its header."""

import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from twinsift._io.columns.conversations import is_turn, turn_with_content
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

FieldPath: TypeAlias = tuple[str, ...]
"""A column, and then the fields within it."""
Children: TypeAlias = Callable[[Any], Mapping[str, Any]]

_LISTED = 30
SEARCHED_ROWS = 50
_LONGEST_NAME = 40


@dataclass(frozen=True)
class ColumnSelection:
    """The columns to read, by the names that the user gave."""

    texts: tuple[str, ...] = ()
    id: str | None = None
    sets: str | None = None
    fingerprint: str | None = None
    columns: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    """Those that an input may lack."""
    incidental: tuple[str, ...] = ()
    """Optional ones that the user did not ask for. One that is ambiguous counts as absent."""
    partitioned: tuple[str, ...] = ()
    """Optional ones that the names of the input's folders give."""

    @classmethod
    def of(cls, settings: ReadSettings, extra: Sequence[str] = ()) -> "ColumnSelection":
        """`extra` names further columns, to be read where an input has them."""
        texts = () if settings.sets else settings.text or ("text",)
        extra = [*extra, *(name for name in settings.noted if name not in settings.columns)]
        optional = (
            *(name for name in extra if name not in texts),
            *settings.optional_guarded,
            *([] if settings.id else ["id"]),
        )
        if settings.fingerprint and not settings.text:
            optional += ("text",)
        named = (
            *settings.columns,
            *(name for name in settings.guarded if name not in settings.optional_guarded),
            *settings.text,
            settings.id,
            settings.sets,
            settings.fingerprint,
        )
        return cls(
            texts,
            settings.id or "id",
            settings.sets,
            settings.fingerprint,
            (*settings.columns, *settings.guarded, *extra),
            tuple(name for name in optional if name not in named),
            tuple(n for n in (*settings.noted, *settings.optional_guarded) if n not in named),
        )

    @property
    def content(self) -> tuple[str, ...]:
        """Those that hold what is compared."""
        return tuple(filter(None, (*self.texts, self.sets, self.fingerprint)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.content, self.id, *self.columns))))

    @property
    def sparse(self) -> tuple[str, ...]:
        """Optional ones that any row may be the first to have, where there is no header."""
        settled = (*self.content, self.id, *self.partitioned)
        return tuple(n for n in self.columns if n in self.optional and n not in settled)

    @property
    def bare(self) -> str:
        """The column that values without a name stand for: whichever the job compares."""
        return self.fingerprint or self.sets or next(iter(self.texts), "text")

    def fetchable(self, settings: ReadSettings) -> bool:
        """Whether a row alone gives its content. A fingerprint's base is judged on many rows."""
        return not (self.fingerprint or settings.html)

    def find(self, top: Any, children: Children) -> dict[str, FieldPath]:
        """Where each name is that `top` has. `children` gives the fields of it or of a field."""
        paths = {}
        for name in self.names:
            try:
                paths[name] = _path_to(name, top, children)
            except InputError:
                if name not in self.incidental:
                    raise
        return {name: path for name, path in paths.items() if path}

    def unrepeated(
        self, paths: dict[str, FieldPath], columns: Sequence[str], source: str
    ) -> dict[str, FieldPath]:
        """`paths`, refusing one whose column is among `columns` twice."""
        repeated = {name: path[0] for name, path in paths.items() if columns.count(path[0]) > 1}
        for name, column in repeated.items():
            if name not in self.incidental:
                raise InputError(f"{source} has two columns named {column!r}. Rename one of them.")
        return {name: path for name, path in paths.items() if name not in repeated}

    def missing(self, found: Collection[str]) -> list[str]:
        return [name for name in self.names if name not in found and name not in self.optional]

    def require(self, found: Collection[str], source: str, present: Iterable[str]) -> None:
        """Refuse an input that lacks a column, and list those that it has."""
        if not (missing := self.missing(found)):
            return
        names = [repr(name[:60]) for name in dict.fromkeys(present)]
        listed = ", ".join(names[:_LISTED]) + (", ..." if len(names) > _LISTED else "")
        flags = {self.id: "--id", self.sets: "--sets", self.fingerprint: "--fingerprint"}
        flag = "--text" if missing[0] in self.texts else flags.get(missing[0])
        remedy = f" Name the right one with {flag}." if flag else ""
        raise InputError(
            f"{source} has no column {missing[0]!r}. Its columns are: {listed or 'none'}.{remedy}"
        )

    def require_header(self, source: str, cells: Sequence[str]) -> None:
        """Refuse a table in which no header was found, by what its likeliest header lacks."""
        found = self.find(dict.fromkeys(cells), record_fields)
        self.require(found if self.missing(found) else (), source, filter(None, cells))


def record_fields(value: Any) -> Mapping[str, Any]:
    """`Children` for Python values. A list has the fields of its items."""
    if isinstance(value, list):
        return {k: v for item in value for k, v in record_fields(item).items() if v is not None}
    return value if isinstance(value, Mapping) else {}


def value_at(value: Any, path: FieldPath) -> Any:
    """What nested dictionaries hold at `path`, or None. In a list, each item's value."""
    for depth, key in enumerate(path):
        if isinstance(value, list):
            return [found for item in value for found in _values_in(item, path[depth:])]
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _values_in(item: Any, path: FieldPath) -> list[Any]:
    found = value_at(item, path)
    if is_turn(item):
        return [turn_with_content(item, found)]
    return found if isinstance(found, list) else [found]


def dotted_names(top: Any, children: Children) -> list[str]:
    """The names of the columns, and of the fields directly inside them."""
    names = []
    for name, value in children(top).items():
        names += [f"{name}.{inner}" for inner in children(value)] or [str(name)]
    return names


@functools.lru_cache(4096)
def normalise_name(name: str) -> str:
    """A name without the case, spacing and invisible marks that vary as people type it."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", folded).strip()


def _path_to(name: str, top: Any, children: Children) -> FieldPath | None:
    fields = children(top)
    if (key := _key_for(name, fields)) is not None:
        return (key,)
    for dot in re.finditer(r"\.", name):
        key = _key_for(name[: dot.start()], fields)
        if key is not None and (rest := _path_to(name[dot.end() :], fields[key], children)):
            return (key, *rest)
    return None


def _key_for(name: str, fields: Mapping[str, Any]) -> str | None:
    if name in fields:
        return name
    # Underscores at the edge carry meaning: `_id` is not `id`.
    alike = [
        key
        for key in fields
        if normalise_name(str(key)) == normalise_name(name)
        and str(key).startswith("_") == name.startswith("_")
    ]
    if len(alike) > 1:
        raise InputError(
            f"Column {name!r} could mean {alike[0]!r} or {alike[1]!r}. Give the exact name."
        )
    return alike[0] if alike else None


def find_header(rows: Sequence[Sequence[str]], wanted: ColumnSelection) -> int | None:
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


def header_columns(header: Sequence[str], wanted: ColumnSelection, name: str) -> dict[str, int]:
    """The place of each wanted column. An input that lacks one, or has it twice, is refused."""
    paths = wanted.find(dict.fromkeys(header), record_fields)
    wanted.require(paths, name, (cell for cell in header if cell.strip()))
    paths = wanted.unrepeated(paths, header, name)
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
