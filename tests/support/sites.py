"""A web site on 127.0.0.1, and a fence that keeps every other address out of reach."""

import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

# The same loopback server under a second address, for tests that need two.
MAPPED_LOOPBACK = "::ffff:127.0.0.1"


def fence(monkeypatch):
    """Resolve only names under .test, always to loopback, and connect to nothing else."""
    connect = socket.socket.connect

    def resolve(host, port, *_, **__):
        if host == "inner.test":
            return [(socket.AF_INET6, socket.SOCK_STREAM, 6, "", (MAPPED_LOOPBACK, port, 0, 0))]
        if host == "127.0.0.1" or host.endswith(".test"):
            return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]
        raise socket.gaierror(socket.EAI_NONAME, "not a name that tests know")

    def loopback_only(self, target):
        assert target[0] in ("127.0.0.1", MAPPED_LOOPBACK), f"a test tried to reach {target}"
        return connect(self, target)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", loopback_only)


@dataclass
class Reply:
    body: object = b""
    """A string, bytes, or an iterator of bytes to send with no length."""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(target, status=302):
    return Reply(status=status, headers={"Location": target})


def rss(*items, title="A feed"):
    """Each item is a dict of RSS elements; a list repeats its element."""
    elements = (
        "".join(
            f"<{name}>{escape(value)}</{name}>"
            for name, values in item.items()
            for value in (values if isinstance(values, list) else [values])
        )
        for item in items
    )
    body = "".join(f"<item>{element}</item>" for element in elements)
    feed = f'<rss version="2.0"><channel><title>{title}</title>{body}</channel></rss>'
    return Reply(feed, headers={"Content-Type": "application/rss+xml"})


def page(text, title="A page", head=""):
    return Reply(
        f"<html><head><title>{title}</title>{head}</head><body>"
        f'<nav><a href="/">Home</a></nav><article><p>{escape(text)}</p></article></body></html>',
        headers={"Content-Type": "text/html; charset=utf-8"},
    )


class Site(dict):
    """Maps a path to a Reply, or to a function of the request's headers that gives one."""

    def __init__(self):
        super().__init__()
        self.port = None
        self.asked = []
        self.closing = threading.Event()

    def url(self, path, host="127.0.0.1"):
        return f"http://{host}:{self.port}{path}"

    def stall(self, _headers):
        self.closing.wait()
        return Reply(status=500)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.asked.append(self.path)
        reply = site.get(self.path) or site.get(self.path.partition("?")[0], Reply(status=404))
        reply = reply(self.headers) if callable(reply) else reply
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            if isinstance(body, bytes):
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(tls=None):
    """With an SSL context, the site speaks HTTPS."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        site = server.site = Site()
        site.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            server.shutdown()
