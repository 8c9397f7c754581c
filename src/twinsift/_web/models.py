"""The bodies of the API's requests and answers. Their descriptions become the OpenAPI docs."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, model_validator

from twinsift._io.read.jsonl import checked_record

MAX_DOCUMENTS = 10_000
MAX_TOP = 1000


class Document(BaseModel):
    """`title`, `url`, `source`, `published` and `categories` are understood. Any other field is
    kept as metadata."""

    model_config = ConfigDict(extra="allow")

    id: StrictStr | StrictInt | None = Field(None, description="By default, a hash of the text.")
    text: StrictStr | None

    @model_validator(mode="after")
    def _not_too_deep(self) -> Self:
        if self.model_extra and isinstance(fault := checked_record(self.model_extra), str):
            raise ValueError(fault)
        return self


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    documents: list[Document] = Field(max_length=MAX_DOCUMENTS)


class AddRequest(_Request):
    update: bool = Field(False, description="Let a new text replace the one under its id.")


class QueryRequest(_Request):
    threshold: float | None = Field(None, gt=0, le=1, description="By default, the store's.")
    top: int | None = Field(
        None, ge=1, le=MAX_TOP, description="Each document's best candidates, even if not matches."
    )


class _Verdict(BaseModel):
    id: str
    duplicate_of: str | None = Field(
        description="The kept document that this one is marked as a duplicate of."
    )
    similarity: float | None
    method: str | None
    reason: str | None = Field(description="same_text, similar, contained, same_url or moderator.")


class Verdict(_Verdict):
    status: Literal["added", "updated", "unchanged"]
    file: str | None
    row: int = Field(description="The document's place in the request, from 1.")
    duplicate_of_file: str | None
    duplicate_of_row: int | None


class StoredDocument(_Verdict):
    text: str
    title: str | None
    url: str | None
    source: str | None
    published: str | None = Field(description="ISO 8601, in UTC.")
    added: str = Field(description="ISO 8601, in UTC.")
    categories: list[str]
    metadata: dict[str, Any]


class Match(BaseModel):
    id: str
    file: str | None
    row: int = Field(description="The document's place in the request, from 1.")
    match: str = Field(description="The id of a kept document.")
    similarity: float
    method: str
    reason: str = Field(description="same_text, similar, contained or contains.")


class Verdicts(BaseModel):
    results: list[Verdict] = Field(description="One for each document, in order.")
    unread_dates: int = Field(description="How many `published` values could not be read.")
    warnings: list[str] = Field(description="Possible problems. All documents were stored.")


class Matches(BaseModel):
    results: list[Match] = Field(description="By document, and best first.")


class Removed(BaseModel):
    removed: int


class Health(BaseModel):
    status: Literal["ok"]


class Refusal(BaseModel):
    detail: str = Field(description="What is wrong, and what to do about it.")
