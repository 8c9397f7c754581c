"""`twinsift serve`."""

import os
from contextlib import suppress

import click

from twinsift._cli.console import say, summarise
from twinsift._cli.help import Command
from twinsift._cli.options import reported
from twinsift._extras import needs_extra
from twinsift._settings.checks import positive_seconds
from twinsift._text.strings import counted

# A request waits this long for another writer before it is answered with 503.
_WAIT_SECONDS = 30


@click.command(cls=Command, example="desk --poll-every 15m")
@click.argument("store")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address. Others need a token."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--token", envvar="TWINSIFT_TOKEN", show_envvar=True, help="Ask every caller for this secret."
)
@click.option(
    "--poll-every", metavar="TIME", help="Also poll the store's feeds, such as every 15m."
)
@click.option(
    "--allow-private", is_flag=True, help="Let feeds and links lead to private addresses too."
)
@reported
def serve(
    *,
    store: str,
    host: str,
    port: int,
    token: str | None,
    poll_every: str | None,
    allow_private: bool,
) -> None:
    """Serve a store's stories, review page and API. Makes the store if need be."""
    interval = None if poll_every is None else positive_seconds("--poll-every", poll_every)
    if interval:
        with needs_extra("feeds", "Polling feeds"):
            import twinsift._feeds.poll  # noqa: F401
    with needs_extra("serve", "Serving a store"):
        from twinsift._web.app import create_app
        from twinsift._web.server import address_of, listen, server_for
    from twinsift._store.engine import Engine
    from twinsift._web.warmup import warm_up

    with (
        listen(host, port, token) as listener,
        Engine(store, create=True, timeout=_WAIT_SECONDS) as engine,
    ):
        if token is None and os.environ.get("TWINSIFT_TOKEN") == "":
            say(
                "Warning: TWINSIFT_TOKEN is empty, so no token is asked for. Any program on this "
                "machine, and a proxy in front of it, can read and change the store.",
                always=True,
            )
        app = create_app(
            engine,
            token=token and token.strip(),
            allow_private=allow_private,
            poll_seconds=interval,
        )
        warm_up(engine)
        with engine.read() as reader:
            documents, _ = reader.counts()
        url = address_of(listener)
        summarise(
            {"url": url, "documents": documents},
            f"Serving {store} ({counted(documents, 'document')}) at {url}, with the API "
            f"described at {url}/docs. Ctrl-C stops it.",
        )
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])
