"""The route that tells a program what has changed."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from twinsift._store.changes import NOW, PAGE_BYTES, read_changes
from twinsift._store.results import plain_document
from twinsift._web.dependencies import KNOWN_PARAMETERS_ONLY, CurrentEngine
from twinsift._web.models import Refusal, StoredDocument

router = APIRouter(tags=["documents"], dependencies=[KNOWN_PARAMETERS_ONLY])

_AFTER = (
    f"The last answer's `cursor`. Without it, from the start. `{NOW}` skips all earlier changes."
)
_LIMIT = f"The maximum number of results. A page also ends once it holds {PAGE_BYTES // 10**6} MB."
_STALE = "The cursor is another store's, too old, or newer than a restored backup. Start again."


class DocumentChange(BaseModel):
    id: str
    changes: list[Literal["added", "corrected", "judged", "categorised", "removed"]] = Field(
        description="What happened to it since the last answer whose `more` was false."
    )
    document: StoredDocument | None = Field(description="As it is now. Null if it was removed.")


class DocumentChanges(BaseModel):
    results: list[DocumentChange] = Field(description="Apply them in this order.")
    cursor: str = Field(description="Give it as `after` next time, even if there are no results.")
    more: bool = Field(description="Whether more changes are waiting already.")


@router.get(
    "/api/changes",
    response_model=DocumentChanges,
    responses={410: {"model": Refusal, "description": _STALE}},
)
def list_changes(
    engine: CurrentEngine,
    after: Annotated[str | None, Query(description=_AFTER)] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description=_LIMIT)] = 100,
) -> Any:
    """The documents that were added, corrected, categorised or removed after a cursor.

    Those whose verdict changed are listed too.

    A document that changed several times comes once, as it is now.
    """
    with engine.read() as reader:
        page = read_changes(reader, after, limit)
    results = [
        {"id": id, "changes": kinds, "document": document and plain_document(document)}
        for id, kinds, document in page.changes
    ]
    return {"results": results, "cursor": page.cursor, "more": page.more}
