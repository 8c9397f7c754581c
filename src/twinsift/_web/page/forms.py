"""What browsers send: forms, and numbers in addresses."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import Depends, Path, Query, Request

from twinsift.errors import UsageError

LAST = 2**53
"""Past every document and action."""
_MOST_FIELDS = 1000
_MALFORMED = "That form arrived incomplete. Go back, reload the page and try again."

Number = Annotated[int, Path(ge=0, le=LAST)]
Cursor = Annotated[int, Query(ge=0, le=LAST)]


class Form:
    def __init__(self, body: bytes) -> None:
        try:
            self._fields = parse_qs(body.decode(), max_num_fields=_MOST_FIELDS)
        except ValueError as error:
            raise UsageError(_MALFORMED) from error

    def texts(self, name: str) -> list[str]:
        return self._fields.get(name, [])

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def numbers(self, name: str) -> list[int]:
        values = self.texts(name)
        if not all(value.isdecimal() and len(value) < len(str(LAST)) for value in values):
            raise UsageError(_MALFORMED)
        return list(map(int, values))

    def number(self, name: str) -> int:
        """0 when the field is absent."""
        return next(iter(self.numbers(name)), 0)

    def choice(self, name: str, *allowed: str) -> str:
        if self.text(name) not in allowed:
            raise UsageError(_MALFORMED)
        return self.text(name)


async def _form(request: Request) -> Form:
    return Form(await request.body())


SentForm = Annotated[Form, Depends(_form)]
