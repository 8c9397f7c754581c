"""Web addresses, against a server on 127.0.0.1."""

import base64
import gzip
import http.server
import os
import ssl
import threading
from contextlib import contextmanager

import pytest
import trustme

import twinsift
from tests.support.reading import DOCUMENTS, ROWS, documents, rewrite, texts
from twinsift._io.files import web
from twinsift._io.files.locations import Location, StoredFile
from twinsift.errors import InputError, ResourceError

LINE = b'{"text": "one"}\n'
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def whole(body):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def chunk(body):
    return b"%x\r\n%b\r\n" % (len(body), body)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"]))
        *pieces, last = server.answers.get(self.path, server.answer)
        for piece in pieces:
            self.wfile.write(piece)
            server.finished.wait(server.pause)
        self.wfile.write(last)


@contextmanager
def serving(context=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' if context else ''}://127.0.0.1:{server.server_port}"
        server.requests, server.answers, server.answer = [], {}, [whole(LINE)]
        server.pause, server.finished = 0, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.finished.set()
            server.shutdown()


@pytest.fixture
def site(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield server


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
def test_a_server_that_cannot_send_ranges(site, tmp_path, name):
    site.answer = [whole(rewrite(ROWS, tmp_path / name).read_bytes())]
    assert documents(f"{site.url}/{name}?x=1") == DOCUMENTS
    assert len(site.requests) == 1


def test_certificates_are_checked(site, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with serving(context) as server:
        with pytest.raises(InputError, match="certificate"):
            texts(f"{server.url}/a.jsonl")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert texts(f"{server.url}/a.jsonl") == ["one"]


@pytest.mark.parametrize(
    ("status", "remedy"), [(403, "access"), (404, "address"), (429, "later"), (503, "later")]
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.html"])
def test_a_status_is_named(site, status, remedy, name):
    site.answer = [b"HTTP/1.1 %d No\r\n\r\n" % status]
    with pytest.raises(InputError, match=f"Cannot read http.*{name}: .*HTTP {status} .*{remedy}"):
        texts(f"{site.url}/{name}")


@pytest.mark.parametrize("answer", [whole(LINE * 2)[: -len(LINE)], CHUNKED + chunk(LINE), b""])
def test_a_download_that_is_cut_short_is_refused(site, answer):
    site.answer = [answer]
    with pytest.raises(InputError, match=r"Cannot read http.*closed before the end"):
        texts(f"{site.url}/a.jsonl")


def test_only_silence_ends_a_download(site, monkeypatch):
    monkeypatch.setattr(web, "IDLE_SECONDS", 1)
    site.answer, site.pause = [CHUNKED, *[chunk(LINE)] * 60, chunk(b"")], 0.02
    assert texts(f"{site.url}/a.jsonl") == ["one"] * 60
    monkeypatch.setattr(web, "IDLE_SECONDS", 0.1)
    site.pause = None
    with pytest.raises(InputError, match=r"Cannot read http.*sent nothing for 0.1 s"):
        texts(f"{site.url}/a.jsonl")


def test_a_chunked_page(site):
    site.answer = [CHUNKED, chunk(b"<p>Rain at"), chunk(b" noon</p>"), chunk(b"")]
    url = f"{site.url}/a.html"
    assert texts(url) == ["Rain at noon"]
    assert twinsift.compare(Location(url), "Rain at noon").exact
    with StoredFile.at(url).open() as file:
        assert file.read() == b"<p>Rain at noon</p>"
    site.answer = [CHUNKED, chunk(gzip.compress(b"<p>Snow</p>")), chunk(b"")]
    assert texts(f"{url}.gz") == ["Snow"]


def test_escapes_are_sent_as_written_and_a_password_is_not_redirected(site):
    first, second = "/a%2Fb%7e/../%D1%8F%20.jsonl?sig=x%2Fy%3D%3a+z", "/b.jsonl?sig=%2F%3a"
    site.answers[first] = [f"HTTP/1.1 302 Found\r\nLocation: {second}\r\n\r\n".encode()]
    typed = site.url.replace("//", "//me:p%40ss@") + first.replace("%D1%8F%20", "я ")
    assert texts(typed) == ["one"]
    login = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert site.requests == [(first, login), (second, None)]


def test_proxy_variables(site, monkeypatch):
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        proxy.answer = [whole(b'{"text": "by proxy"}')]
        assert texts(f"{site.url}/a.jsonl") == ["one"]
        monkeypatch.delenv("no_proxy")
        assert texts(f"{site.url}/a.jsonl") == ["by proxy"]


def test_a_web_address_is_no_output(site):
    with pytest.raises(ResourceError, match="can only be an input"):
        rewrite(ROWS, f"{site.url}/a.jsonl")
    assert not site.requests


def test_messages_and_reports_hide_secrets_and_file_columns_keep_the_name(site, tmp_path):
    url = site.url.replace("//", "//me:hunter2@") + "/a.jsonl?v=1&sig=hunter2"
    site.answer = [whole(LINE * 2)]
    report = tmp_path / "report.html"
    assert twinsift.dedup(url, report=report).duplicates["file"].to_pylist() == [url]
    assert "sig=***" in report.read_text()
    assert "hunter2" not in report.read_text()
    for answer in (b"HTTP/1.1 403 Forbidden\r\n\r\n", whole(LINE + b"{\n")):
        site.answer = [answer]
        with pytest.raises(InputError) as caught:
            texts(url)
        assert f"{site.url}/a.jsonl?v=1&sig=***" in str(caught.value)
        assert "hunter2" not in str(caught.value)
