"""The methods, with their options and defaults. `--help` reads this, so it loads no kernels."""

from dataclasses import dataclass

from twinsift._settings.read import Content

NORMALISATIONS = ("standard", "loose", "symbols")
GUARD_OPTIONS = ("same_numbers", "same", "within", "date", "min_words", "same_article")


@dataclass(frozen=True)
class MethodSpec:
    implementation: str
    """A subclass of `Method`, as module:name. It is imported when first used."""
    threshold: float
    options: tuple[str, ...] = ()
    contents: tuple[Content, ...] = ("text",)
    directional: bool = False
    """It scores the share of the smaller document, and removes only what a kept one contains."""
    ties_by_length: bool = False
    """Of documents with one value in the column of --keep, the longest is visited first."""
    weighs_terms: bool = False
    sized: bool = False
    """Its keys are laid out for the number of documents."""
    normalise: str = "standard"
    """Its default among `NORMALISATIONS`."""

    def takes(self, option: str) -> bool:
        return option in (*self.options, *GUARD_OPTIONS, "method", "preset", "normalise", "seed")


_TUNABLE = ("threshold", "ignore_boilerplate")
_BANDED = (*_TUNABLE, "recall", "bands", "rows")
_ANY_SET: tuple[Content, ...] = ("text", "sets")

# The first that takes a kind of content is the default for it.
METHODS = {
    "minhash": MethodSpec(".minhash:MinHash", 0.7, (*_BANDED, "shingle"), _ANY_SET),
    "simhash": MethodSpec(
        ".simhash:SimHash",
        0.5,
        (*_TUNABLE, "shingle", "distance", "keywords", "confirm"),
        ("text", "fingerprint"),
        weighs_terms=True,
        sized=True,
    ),
    "tfidf": MethodSpec(".tfidf:TfIdf", 0.9, (*_BANDED, "keywords"), weighs_terms=True),
    "containment": MethodSpec(
        ".containment:Containment",
        0.9,
        (*_TUNABLE, "shingle", "recall"),
        _ANY_SET,
        directional=True,
    ),
    "reprint": MethodSpec(
        ".reprint:Reprint", 0.5, _TUNABLE, directional=True, ties_by_length=True, normalise="loose"
    ),
    "exact": MethodSpec(".exact:Exact", 1.0, contents=_ANY_SET),
}
DEFAULT_METHOD = next(iter(METHODS))
