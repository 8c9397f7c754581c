"""A real server on loopback."""

import threading
from contextlib import contextmanager

from twinsift._web.server import address_of, listen, server_for


@contextmanager
def serving(app):
    """Run `app` on a free port of 127.0.0.1, and yield its URL."""
    server = server_for(app)
    with listen("127.0.0.1", 0, None) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        url = address_of(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
