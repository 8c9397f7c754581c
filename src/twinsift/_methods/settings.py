"""Match settings: everything that decides whether two documents match."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any, TypedDict, Unpack

from twinsift._methods.banding import candidate_probability, choose_banding
from twinsift._methods.presets import with_preset
from twinsift._methods.specs import GUARD_OPTIONS, METHODS, NORMALISATIONS, MethodSpec
from twinsift._settings.checks import alternatives, flag, one_of, seconds, share, whole_number
from twinsift._settings.read import TITLE_COLUMN, USUAL_DATE_COLUMNS, Content
from twinsift.errors import UsageError

# Raise this when the same settings would give other shingle hashes or bucket keys.
KEY_VERSION = 1
MAX_SHINGLE = 64
MAX_DISTANCE = 12
BUCKET_LIMIT = 128
LOW_COSINE = 0.7


class MatchOptions(TypedDict, total=False):
    """The match options as users give them. None means the default."""

    preset: str | None
    method: str | None
    threshold: float | None
    shingle: str | None
    normalise: str | None
    recall: float | None
    bands: int | None
    rows: int | None
    distance: int | None
    keywords: int | None
    confirm: bool | None
    ignore_boilerplate: bool | None
    seed: int | None
    same_numbers: bool | None
    same: str | Sequence[str] | None
    within: str | timedelta | None
    date: str | None
    min_words: int | None
    same_article: bool | None


@dataclass(frozen=True, kw_only=True)
class MatchSettings:
    """Checked options with every default filled in. Make one with `match_settings`."""

    method: str
    content: Content
    threshold: float
    shingle: str
    normalise: str = "standard"
    recall: float
    bands: int | None
    rows: int | None
    distance: int | None
    keywords: int | None
    confirm: bool
    ignore_boilerplate: bool
    seed: int
    bucket_limit: int = BUCKET_LIMIT
    same_numbers: bool = False
    same: tuple[str, ...] = ()
    within: str | None = None
    date: str | None = None
    min_words: int | None = None
    same_article: bool = False
    preset: str | None = None
    """Its options are among the others. It also chooses which of two copies stays."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "same", tuple(self.same))  # JSON gives a list

    @property
    def spec(self) -> MethodSpec:
        return METHODS[self.method]

    @property
    def least_similarity(self) -> float:
        """The threshold or, where fingerprints alone decide, what their distance comes to."""
        return self.threshold if self.confirm else 1 - (self.distance or 0) / 64

    @property
    def low_cosine(self) -> bool:
        """Whether TF-IDF has to tell its matches from texts that share only common words."""
        return self.method == "tfidf" and self.threshold < LOW_COSINE

    @property
    def guards(self) -> dict[str, Any]:
        """The guard options that are in use, as plain JSON values."""
        values = {name: getattr(self, name) for name in GUARD_OPTIONS} | {"same": list(self.same)}
        return {name: value for name, value in values.items() if value}

    @property
    def guarded_columns(self) -> tuple[str, ...]:
        """The columns that the guards check."""
        title = [TITLE_COLUMN] if self.same_article else []
        return tuple(dict.fromkeys((*self.same, *title, *self.date_columns)))

    @property
    def optional_columns(self) -> tuple[str, ...]:
        """The guarded columns that no option named, which an input may lack."""
        return tuple(name for name in self.guarded_columns if name not in (*self.same, self.date))

    @property
    def date_columns(self) -> tuple[str, ...]:
        """A document's date is in the first of these that has one."""
        return (self.date,) if self.date else USUAL_DATE_COLUMNS if self.same_article else ()

    @property
    def within_seconds(self) -> float:
        return seconds("--within", self.within) if self.within else math.inf

    @property
    def shingle_unit(self) -> str:
        return self.shingle.partition(":")[0]

    @property
    def shingle_size(self) -> int:
        return int(self.shingle.partition(":")[2])

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values; `MatchSettings(**values)` restores them."""
        values = {k: v for k, v in asdict(self).items() if k not in (*GUARD_OPTIONS, "preset")}
        return values | self.guards | ({"preset": self.preset} if self.preset else {})

    def summary(self) -> dict[str, Any]:
        """As `--json` shows them. `recall` is less than asked if MinHash's banding gives less."""
        shown = {name: value for name, value in self.to_dict().items() if name != "content"}
        if self.method == "minhash" and self.bands and self.rows:
            reached = candidate_probability(self.threshold, self.bands, self.rows)
            shown["recall"] = min(self.recall, reached)
        return shown


def match_settings(content: Content = "text", **options: Unpack[MatchOptions]) -> MatchSettings:
    """Check the options against each other and fill in the defaults."""
    given = with_preset({name: value for name, value in options.items() if value is not None})
    if "preset" in given and content != "text":
        raise UsageError(f"--preset is for text and has no effect with {flag(content)}.")
    fitting = [name for name, spec in METHODS.items() if content in spec.contents]
    method = one_of("method", given.get("method", fitting[0]), *METHODS)
    if method not in fitting:
        raise UsageError(f"{flag(content)} needs --method {alternatives(fitting)}.")
    _check_combination(method, content, given)
    threshold = share("threshold", given.get("threshold", METHODS[method].threshold))
    recall = share("recall", given.get("recall", 0.99))
    if recall == 1:
        raise UsageError("--recall must be below 1: any search can miss a pair. Try 0.9999.")
    bands, rows, keywords = (
        whole_number(name, given[name], 1) if name in given else None
        for name in ("bands", "rows", "keywords")
    )
    if method == "minhash":
        bands, rows = choose_banding(threshold, recall, bands, rows)
        chance = candidate_probability(threshold, bands, rows)
        if "recall" in given and "bands" in given and chance < recall:
            raise UsageError(
                f"--recall {recall} cannot be reached with --bands {bands}: a pair at the "
                f"threshold would be found with probability {chance:.3g}. Drop one of the two."
            )
    distance = whole_number("distance", given.get("distance", 3), 0, MAX_DISTANCE)
    normalise = METHODS[method].normalise
    return MatchSettings(
        method=method,
        content=content,
        threshold=threshold,
        shingle=_shingle(given.get("shingle", "word:5")),
        normalise=one_of("normalise", given.get("normalise", normalise), *NORMALISATIONS),
        recall=recall,
        bands=bands,
        rows=rows,
        distance=distance if METHODS[method].takes("distance") else None,
        keywords=keywords,
        confirm=bool(given.get("confirm", True)),
        ignore_boilerplate=bool(given.get("ignore_boilerplate", False)),
        seed=whole_number("seed", given.get("seed", 0), 0, 2**63 - 1),
        preset=given.get("preset"),
        **_guards(content, given),
    )


def _guards(content: Content, given: dict[str, Any]) -> dict[str, Any]:
    for name in ("same_numbers", "min_words", "same_article"):
        if given.get(name) and content != "text":
            raise UsageError(f"{flag(name)} is for text and has no effect with {flag(content)}.")
    same, within, date = given.get("same", ()), given.get("within"), given.get("date")
    same = same if isinstance(same, list | tuple) else [same]
    for name, column in [*(("same", each) for each in same), ("date", given.get("date", "-"))]:
        if not isinstance(column, str) or not column.strip():
            raise UsageError(f"{flag(name)} must name a column, not {column!r}.")
    if within is not None:
        span = seconds("--within", within)
        within = (
            within.strip() if isinstance(within, str) else f"{span:f}".rstrip("0").rstrip(".") + "s"
        )
        if date is None:
            raise UsageError("--within compares dates, so name their column with --date COL.")
    elif date is not None and not given.get("same_article"):
        raise UsageError("--date has no effect without --within, as in --within 48h.")
    words = whole_number("min_words", given.get("min_words", 0), 0, 2**31)
    return {
        "same_numbers": bool(given.get("same_numbers")),
        "same": tuple(sorted(set(same))),
        "within": within,
        "date": date,
        "min_words": words or None,
        "same_article": bool(given.get("same_article")),
    }


def _check_combination(method: str, content: Content, given: dict[str, Any]) -> None:
    neutral = {"confirm": True, "ignore_boilerplate": False, "threshold": 1}
    for name, value in given.items():
        if not METHODS[method].takes(name) and value != neutral.get(name):
            takers = [other for other, spec in METHODS.items() if spec.takes(name)]
            raise UsageError(
                f"{flag(name)} has no effect with --method {method}. "
                f"Drop it, or use --method {alternatives(takers)}."
            )
        if content == "sets" and name in ("shingle", "normalise", "ignore_boilerplate") and value:
            raise UsageError(f"{flag(name)} is for text and has no effect with --sets.")
    if "threshold" in given and not given.get("confirm", True):
        raise UsageError("--threshold has no effect with --no-confirm: --distance alone decides.")


def _shingle(value: Any) -> str:
    found = re.fullmatch(r"(word|char):([0-9]{1,3})", str(value).strip().lower())
    if not found or not 1 <= int(found[2]) <= MAX_SHINGLE:
        raise UsageError(
            f"--shingle must be word:N or char:N with N from 1 to {MAX_SHINGLE}, not {value!r}."
        )
    return f"{found[1]}:{int(found[2])}"
