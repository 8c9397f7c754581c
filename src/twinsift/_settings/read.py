"""Read settings: where in the input a document's id and content are."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict, Unpack

from twinsift.errors import UsageError

Content: TypeAlias = Literal["text", "sets", "fingerprint"]

TITLE_COLUMN = "title"
USUAL_DATE_COLUMNS = ("published", "published_at", "date")


class BaseTextOptions(TypedDict, total=False):
    """The input options of every job that reads texts. None means the default."""

    text: str | Sequence[str] | None
    id: str | None
    html: bool | None
    format: str | None
    encoding: str | None


class TextOptions(BaseTextOptions, total=False):
    roles: str | Sequence[str] | None


class ReadOptions(TextOptions, total=False):
    sets: str | None
    fingerprint: str | None


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    """Checked input options. Make one with `read_settings`."""

    text: tuple[str, ...] = ()
    """Columns to join with a newline. Empty means `text`, which `fingerprint` makes optional."""
    roles: tuple[str, ...] = ()
    """Of the turns that count in a conversation. Empty means all but the system's."""
    id: str | None = None
    """None means `id` where the input has such a column."""
    sets: str | None = None
    fingerprint: str | None = None
    html: bool = False
    format: str | None = None
    encoding: str | None = None
    """None means UTF-8, and for HTML whatever the page declares."""
    columns: tuple[str, ...] = ()
    """Further columns that the job needs, such as a label."""
    noted: tuple[str, ...] = ()
    """Columns that a search saves for each document. An input may lack those not in `columns`."""
    guarded: tuple[str, ...] = ()
    """Columns that guards check. They are part of each document's content, as text."""
    optional_guarded: tuple[str, ...] = ()
    """Those of them that an input may lack. A value that is no text counts as missing."""
    skip_bad_rows: bool = False
    """Report bad rows in `Batch.bad` instead of raising at the first."""

    @property
    def content(self) -> Content:
        return "sets" if self.sets else "fingerprint" if self.fingerprint else "text"


def guarded_name(column: str) -> str:
    """What a batch's content calls one of `ReadSettings.guarded`."""
    return f"column {column}"


def read_settings(
    *, columns: Sequence[str] = (), skip_bad_rows: bool = False, **options: Unpack[ReadOptions]
) -> ReadSettings:
    """Check the options against each other."""
    text, roles = options.get("text") or (), options.get("roles") or ()
    roles = roles.split(",") if isinstance(roles, str) else roles
    settings = ReadSettings(
        text=(text,) if isinstance(text, str) else tuple(text),
        roles=tuple(filter(None, map(str.strip, roles))),
        id=options.get("id"),
        sets=options.get("sets"),
        fingerprint=options.get("fingerprint"),
        html=bool(options.get("html")),
        format=options.get("format"),
        encoding=options.get("encoding"),
        columns=tuple(columns),
        skip_bad_rows=skip_bad_rows,
    )
    if settings.sets and (settings.text or settings.fingerprint or settings.html):
        raise UsageError("--sets compares lists, so it excludes --text, --fingerprint and --html.")
    if settings.encoding:
        try:
            "x".encode(codecs.lookup(settings.encoding).name)
        except LookupError:
            raise UsageError(
                f"--encoding {settings.encoding!r} is unknown. "
                "Use a Python codec name, such as cp1251, gb18030, cp949 or utf-16."
            ) from None
    return settings
