"""Putting the report together: one HTML file with no script, which loads nothing."""

import math
from typing import Any

import jinja2
import numpy as np

from twinsift._batch.catalog import Catalog
from twinsift._batch.pipeline import RunResult
from twinsift._batch.removals import Removals
from twinsift._batch.stages.survey import removals_by_threshold
from twinsift._io.write.outputs import Destination
from twinsift._methods.banding import candidate_probability
from twinsift._methods.settings import MatchSettings
from twinsift._redact import without_secrets
from twinsift._report import figures
from twinsift._report.examples import largest_clusters, nearest_misses, weakest_matches
from twinsift._report.guards import guard_sections
from twinsift._settings.checks import flag

_LONGEST_NAME = 120
_NAMED_FILES = 3
_TEXT_OPTIONS = ("shingle", "normalise", "ignore_boilerplate")


def write_report(
    destination: Destination,
    found: RunResult,
    removals: Removals,
    summary: dict[str, Any],
    caution: str | None,
) -> None:
    """`found` must be a surveyed search."""
    write_page(
        destination,
        "report.html",
        found.catalog,
        summary=summary,
        caution=caution,
        near_misses=nearest_misses(found),
        guard_sections=guard_sections(found),
        near_stride=max((work.stats.get("near_stride", 1) for work in found.matched), default=1),
        settings=_options(found.method.settings, summary),
        **(_results(found, removals) if len(removals) else {}),
    )


def write_page(destination: Destination, template: str, catalog: Catalog, **values: Any) -> None:
    """The template also gets the names of the inputs. The same run always gives the same bytes."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("twinsift._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, name=_shortened, floored=_floored)
    firsts = catalog.first_shards.tolist()
    files = [catalog.shards[at].name for at in firsts if at >= catalog.reference_shards]
    page = environment.get_template(template).render(
        files=files[:_NAMED_FILES],
        more_files=len(files[_NAMED_FILES:]),
        several_inputs=len(firsts) > 1,
        **values,
    )
    with destination.open() as file:
        file.write(page.encode(errors="replace"))


def _results(found: RunResult, removals: Removals) -> dict[str, Any]:
    settings = found.method.settings
    removed_at = removals_by_threshold(found.matched, settings)
    least = settings.least_similarity
    kept, removed = np.unique(removals.kept, return_counts=True)
    return {
        "histogram": figures.histogram(removals.similarity, least),
        "stricter": figures.stricter(removed_at, by_distance=not settings.confirm),
        "stricter_option": "--threshold" if settings.confirm else "--distance",
        "cluster_sizes": figures.cluster_sizes(removed + 1),
        "flows": figures.flows(removals),
        "matches": weakest_matches(found, removals),
        "clusters": largest_clusters(found, removals, kept, removed + 1),
    }


def _options(settings: MatchSettings, summary: dict[str, Any]) -> dict[str, Any]:
    """The options that affected this run."""
    unused = {name for name in settings.to_dict() if not settings.spec.takes(name)}
    unused |= set(_TEXT_OPTIONS if settings.content == "sets" else ())
    unused |= set() if settings.confirm else {"threshold", "shingle"}
    if settings.bands and settings.rows:
        chance = candidate_probability(settings.threshold, settings.bands, settings.rows)
        unused |= {"recall"} if chance < settings.recall else set()
    names = [name for name in [*settings.to_dict(), "keep", "linkage"] if name not in unused]
    values = summary | {"same": ", ".join(settings.same)}
    return {flag(name): values[name] for name in names if values[name] is not None}


def _shortened(name: Any) -> str:
    text, half = without_secrets(str(name)), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[-half:]}"


def _floored(share: float) -> float:
    """To thousandths, downwards, so that nothing short of 1 is shown as 1."""
    return math.floor(share * 1000 + 1e-9) / 1000
