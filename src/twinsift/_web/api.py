"""The routes that add, query, get and delete documents."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.convertors import PathConvertor, register_url_convertor

from twinsift._arrow import from_strings
from twinsift._io.columns.cells import as_ids, to_text
from twinsift._service.ingest import ingest
from twinsift._settings.read import ReadSettings
from twinsift._store.db.documents import Details
from twinsift._store.matching.field_report import FieldReport, bulky_metadata_warning
from twinsift._store.matching.guard_report import GuardReport
from twinsift._store.matching.prepare import FieldMapper, prepare, storable, with_ids
from twinsift._store.results import plain_document, query_matches
from twinsift._web import models
from twinsift._web.dependencies import CurrentEngine
from twinsift._web.security import HEALTH_PATH


class _AnyText(PathConvertor):
    """An id may hold slashes and line feeds. Starlette's `path` would drop a final line feed."""

    regex = r"[\s\S]*"


register_url_convertor("any_text", _AnyText())
router = APIRouter(tags=["documents"])
_SORTER = FieldMapper(ReadSettings())


def _refusal(status: int, description: str) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": models.Refusal, "description": description}}


def _details(
    documents: list[models.Document], ids: list[str | None], fields: FieldReport
) -> list[Details]:
    return [
        _SORTER.details(document.model_extra or {}, id, None, row, fields)
        for row, (document, id) in enumerate(zip(documents, ids, strict=True), 1)
    ]


_UNKNOWN = _refusal(404, "The store holds no document with this id.")


@router.post(
    "/api/documents",
    response_model=models.Verdicts,
    responses=_refusal(409, "An id belongs to another text. Nothing was stored."),
)
def add_documents(body: models.AddRequest, engine: CurrentEngine, request: Request) -> Any:
    """Store documents in order, all or none, and give each a verdict.

    They are on disk when the answer comes. Sending the same ones again changes nothing.
    """
    ids, integer_ids = as_ids([document.id for document in body.documents])
    fields = FieldReport()
    details = _details(body.documents, ids.to_pylist(), fields)
    with engine.read() as reader:
        method_set, guards = reader.method_set(), GuardReport(reader.settings()[0])
    texts = from_strings(document.text for document in body.documents)
    integer_ids = integer_ids and not ids.null_count
    arrivals = prepare(
        with_ids(details, texts, engine.guarded_columns), texts, integer_ids, method_set
    )
    with request.app.state.background.writing(), ingest(engine) as writer:
        verdicts = writer.add_prepared(arrivals, update=body.update, update_as='"update": true')
    request.app.state.metrics.count_verdicts(verdicts)
    guards.note(details, writer.kept_apart)
    bulky = bulky_metadata_warning(details, arrivals.texts, "Send only the fields to keep.")
    return {
        "results": [verdict._asdict() for verdict in verdicts],
        "unread_dates": fields.unread_dates,
        "warnings": [
            storable(each) for each in (fields.date_warning(), bulky, *guards.warnings()) if each
        ],
    }


@router.post("/api/query", response_model=models.Matches)
def query_documents(body: models.QueryRequest, engine: CurrentEngine) -> Any:
    """List the kept documents that each document matches. This changes nothing."""
    texts = from_strings(document.text for document in body.documents)
    ids = [to_text(document.id) for document in body.documents]
    details = _details(body.documents, ids, FieldReport()) if engine.guarded_columns else None
    hits = engine.search(texts, threshold=body.threshold, top=body.top, details=details)
    return {
        "results": [each._asdict() for each in query_matches(hits, ids, texts, range(len(ids)))]
    }


@router.get(
    "/api/documents/{id:any_text}", response_model=models.StoredDocument, responses=_UNKNOWN
)
def get_document(id: str, engine: CurrentEngine) -> Any:
    """A document with its details and its present verdict."""
    with engine.read() as reader:
        return plain_document(reader.documents([reader.number_of(id)])[0])


@router.delete("/api/documents/{id:any_text}", responses=_UNKNOWN)
def delete_document(id: str, engine: CurrentEngine, request: Request) -> models.Removed:
    """Delete a document, and compare its duplicates again."""
    with request.app.state.background.writing(), engine.write() as writer:
        return models.Removed(removed=writer.remove([id]))


@router.get(HEALTH_PATH, tags=["service"])
def health(engine: CurrentEngine) -> models.Health:
    """Whether the store can be read. This needs no token."""
    with engine.read() as reader:
        reader.counts()
    return models.Health(status="ok")
