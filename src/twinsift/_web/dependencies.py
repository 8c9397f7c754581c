"""What routes are handed."""

from typing import Annotated

from fastapi import Depends, Request

from twinsift._store.engine import Engine


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


CurrentEngine = Annotated[Engine, Depends(_engine)]
