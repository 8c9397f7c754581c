"""The queue of articles that wait for categories, and the model behind its suggestions."""

from typing import Any

from fastapi import Response

from twinsift._categories.assign import category_names
from twinsift._categories.store_model import model_saved
from twinsift._review.categories import Choice, choose, choose_many, typed_categories
from twinsift._store.db.documents import ConflictError
from twinsift._store.write_transaction import WriteTransaction
from twinsift._web.page.clusters import article_screen
from twinsift._web.page.forms import LAST, Cursor, Form, SentForm
from twinsift._web.page.visit import CurrentVisit, Visit, own_address, screens
from twinsift._web.statuses import status_of
from twinsift.errors import TwinsiftError, UsageError

router = screens()

PAGE = 20
CATEGORISING_WAIT_SECONDS = 0.05
_TRAINING_WAIT_SECONDS = 0.1


@router.get("/categories")
def queue(visit: CurrentVisit, before: Cursor = LAST, at: Cursor = 0) -> Response:
    job = visit.background.categorise()
    job.wait(CATEGORISING_WAIT_SECONDS)
    # Asked first: a job that ends after the queue is read may have added to it.
    busy = job.running
    with visit.engine.read() as reader:
        past_the_end = before != LAST and not reader.assignments.waiting(before=before, limit=1)
    if past_the_end:
        return visit.go("/categories")
    return _queue_screen(visit, before, at, newest=before == LAST, busy=busy, alert=job.error)


@router.post("/categories/bulk")
def accept_all(visit: CurrentVisit, form: SentForm) -> Response:
    """Each article takes what was chosen for it, or else its first suggestion if sure enough."""
    least, faulty = form.number("least"), 0
    try:
        with visit.engine.write() as writer:
            choices = []
            for number in form.numbers("article"):
                faulty = number
                choices.append(_choice(writer, form, number, least=least))
            faulty = 0
            categorised = choose_many(writer, [c for c in choices if c.categories], visit.moderator)
    except TwinsiftError as error:
        return _refusal(visit, form, faulty, error)
    if categorised:
        return visit.go(form.text("back"), at=0)
    notice = "Nothing was accepted: no article had a choice, or a suggestion with that probability."
    return visit.go(form.text("back"), notice=notice)


@router.post("/categories")
def accept(visit: CurrentVisit, form: SentForm) -> Response:
    number, back = form.number("accept") or form.number("none"), form.text("back")
    shown = form.numbers("article")
    try:
        with visit.engine.write() as writer:
            none = bool(form.number("none"))
            choice = _seen(form, number) if none else _choice(writer, form, number, least=0)
            if not (none or choice.categories):
                raise UsageError("Choose or type a category, or press “None”.")
            choose(writer, choice, visit.moderator)
    except TwinsiftError as error:
        if number in shown and not isinstance(error, ConflictError):
            return _refusal(visit, form, number, error)
        return article_screen(
            visit, number, status=status_of(error), alert=str(error), here=own_address(back)
        )
    return visit.go(back, at=shown.index(number)) if number in shown else visit.go(back)


@router.get("/categories/model")
def model(visit: CurrentVisit) -> Response:
    with visit.engine.read() as reader:
        moderated = reader.assignments.count_moderated()
    training = visit.background.training
    return visit.show(
        "model.html",
        saved=model_saved(visit.engine),
        moderated=moderated,
        busy=bool(training and training.running),
        trained=training and training.result,
        alert=training and training.error,
    )


@router.post("/categories/model")
def retrain(visit: CurrentVisit) -> Response:
    visit.background.retrain().wait(_TRAINING_WAIT_SECONDS)
    return visit.go("/categories/model")


def _queue_screen(visit: Visit, before: int, at: int, **context: Any) -> Response:
    with visit.engine.read() as reader:
        found = reader.assignments.waiting(before=before, limit=PAGE + 1)
        articles = reader.documents([each.number for each in found[:PAGE]])
        known = reader.assignments.known_categories()
    return visit.show(
        "categories.html",
        cards=list(zip(articles, found, strict=False)),
        at=min(at, len(articles) - 1),
        older=articles[-1].number if len(found) > PAGE else None,
        known=known,
        has_model=model_saved(visit.engine) is not None,
        **context,
    )


def _refusal(visit: Visit, form: Form, faulty: int, error: TwinsiftError) -> Response:
    """The page that was sent, without what has arrived since, at the article that is at fault."""
    before, back = max(form.numbers("article"), default=LAST) + 1, own_address(form.text("back"))
    with visit.engine.read() as reader:
        waiting = [each.number for each in reader.assignments.waiting(before=before, limit=PAGE)]
    return _queue_screen(
        visit,
        before,
        waiting.index(faulty) if faulty in waiting else 0,
        newest="before=" not in back,
        busy=False,
        status=status_of(error),
        here=back,
        alert=f"Nothing was saved. {error}",
        fault=(faulty, str(error)),
    )


def _seen(form: Form, number: int) -> Choice:
    """No categories yet, for the article as it was shown."""
    return Choice(number, form.number(f"revision-{number}"), [], form.number(f"version-{number}"))


def _choice(writer: WriteTransaction, form: Form, number: int, *, least: int) -> Choice:
    """What was ticked and typed, or else the first suggestion if it had `least` per cent."""
    typed = typed_categories(writer, form.text(f"typed-{number}"))
    if names := category_names(form.texts(f"category-{number}") + typed):
        return _seen(form, number)._replace(categories=names)
    # The form carries the suggestion that was shown, as the model may have changed since.
    first = form.texts(f"first-{number}") if form.number(f"sure-{number}") >= least else []
    return _seen(form, number)._replace(categories=first, suggested=True)
