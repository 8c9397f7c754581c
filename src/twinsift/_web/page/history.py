"""What was decided: the list, undoing it, and exporting it as labels."""

import tempfile
from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from twinsift._review.labels import LabelKind, export_labels
from twinsift._review.threshold_stats import quick_stats
from twinsift._review.undo import overruled, undo
from twinsift._web.page.forms import LAST, Cursor, Number, SentForm
from twinsift._web.page.visit import CurrentVisit, screens

router = screens()

PAGE = 50


@router.get("/history")
def history(visit: CurrentVisit, before: Cursor = LAST) -> Response:
    with visit.engine.read() as reader:
        actions, found = reader.history.newest(before, PAGE + 1), quick_stats(reader)
        rows = [(action, overruled(reader, action)) for action in actions[:PAGE]]
    return visit.show(
        "history.html",
        actions=rows,
        more=len(actions) > PAGE,
        first=before == LAST,
        stats=found,
    )


@router.post("/history/{action}/undo")
def undo_action(visit: CurrentVisit, action: Number, form: SentForm) -> Response:
    with visit.engine.write() as writer:
        kind, notice = undo(writer, action)
    if kind in ("categories", "mapping"):
        visit.background.categorise()
    return visit.go(form.text("back"), notice=notice)


@router.get("/labels/{kind}.jsonl")
def labels(visit: CurrentVisit, kind: LabelKind) -> Response:
    # Should the export fail, the folder goes when this object does.
    folder = tempfile.TemporaryDirectory(prefix="twinsift-")
    path = Path(folder.name, f"{kind}.jsonl")
    export_labels(visit.engine, kind, path)
    return FileResponse(
        path,
        media_type="application/jsonl",
        filename=path.name,
        background=BackgroundTask(folder.cleanup),
    )
