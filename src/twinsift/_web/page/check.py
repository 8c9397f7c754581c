"""Paste a text and see its matches. Nothing is stored."""

from fastapi import Response

from twinsift._web.page.forms import SentForm
from twinsift._web.page.marking import marked
from twinsift._web.page.visit import CurrentVisit, screens

router = screens()

_TOP = 10


@router.get("/check")
def blank(visit: CurrentVisit) -> Response:
    return visit.show("check.html", text="", hits=None)


@router.post("/check")
def check(visit: CurrentVisit, form: SentForm) -> Response:
    text = form.text("text")
    if not text.strip():
        return blank(visit)
    settings = {each.method: each for each in visit.engine.settings}
    found = {hit.number: hit for hit in visit.engine.search([text], top=_TOP)}
    with visit.engine.read() as reader:
        articles = reader.documents(list(found))
    hits = [(found[a.number], a, settings[found[a.number].method]) for a in articles]
    if not hits:
        return visit.show("check.html", text=text, hits=hits)
    _, shown, used = next((row for row in hits if row[0].number == form.number("show")), hits[0])
    texts = marked(text, shown.text, used)
    return visit.show("check.html", text=text, hits=hits, shown=shown, texts=texts)
