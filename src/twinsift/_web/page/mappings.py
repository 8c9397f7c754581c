"""The mappings from feeds' own categories to the store's."""

from typing import Any, NamedTuple

from fastapi import Response

from twinsift._review.categories import typed_categories
from twinsift._review.mappings import change_mapping
from twinsift._store.db.mappings import tag_key
from twinsift._web.page.categories import CATEGORISING_WAIT_SECONDS
from twinsift._web.page.forms import Cursor, SentForm
from twinsift._web.page.visit import CurrentVisit, Visit, own_address, screens
from twinsift._web.statuses import status_of
from twinsift.errors import TwinsiftError, UsageError

router = screens()

PAGE = 100
_UNMAPPED_SHOWN = 25
# Feeds that are mapped whole can have any number of tags, which would all be passed over.
_TAGS_LOOKED_AT = 5000


class _Entry(NamedTuple):
    """What a refused form held, to be shown again."""

    source: str = ""
    tag: str = ""
    to: str = ""
    in_row: bool = False
    """It goes in its row of a list, and not in the form for a new mapping."""


@router.get("/mappings")
def mappings(visit: CurrentVisit, start: Cursor = 0) -> Response:
    with visit.engine.read() as reader:
        remapping = reader.mappings.any_changed()
    job = visit.background.categorise()
    # Tags are counted as new articles are categorised, which comes after any remapping.
    job.wait(0 if remapping else CATEGORISING_WAIT_SECONDS)
    return _screen(visit, start, _Entry(), busy=job.running)


@router.post("/mappings")
def change(visit: CurrentVisit, form: SentForm) -> Response:
    source, tag, seen = form.text("source"), form.text("tag"), form.texts("seen")
    try:
        with visit.engine.write() as writer:
            to = [] if form.text("remove") else typed_categories(writer, form.text("to"))
            if seen and not to and not form.text("remove"):
                raise UsageError("Type at least one category, or remove the mapping.")
            change_mapping(writer, source, tag, seen, to, visit.moderator)
    except TwinsiftError as error:
        entry = _Entry(source, tag, form.text("to"), in_row=bool(form.text("row")))
        return _screen(
            visit,
            form.number("start"),
            _Entry() if form.text("remove") else entry,
            busy=False,
            status=status_of(error),
            alert=str(error),
            here=own_address(form.text("back")),
        )
    visit.background.categorise()
    return visit.go(form.text("back"))


def _screen(visit: Visit, start: int, entry: _Entry, **context: Any) -> Response:
    with visit.engine.read() as reader:
        mapped = reader.mappings.all()
        unmapped = reader.mappings.unmapped(_UNMAPPED_SHOWN, among=_TAGS_LOOKED_AT)
        context |= {
            "titles": {feed.source: feed.title for feed in reader.feeds.all()},
            "known": reader.assignments.known_categories(),
            # The refusal has named these, so sending the form again overrules them.
            "seen": reader.mappings.get(entry.source, tag_key(entry.tag)),
        }
    rows = {(each.source, each.tag) for each in mapped[start : start + PAGE]}
    rows |= {(each.source, each.tag) for each in unmapped}
    return visit.show(
        "mappings.html",
        mappings=mapped,
        unmapped=unmapped,
        start=start,
        stop=start + PAGE,
        entry=entry._replace(in_row=entry.in_row and (entry.source, entry.tag) in rows),
        **context,
    )
