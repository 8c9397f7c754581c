"""What `twinsift serve` answers."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.compatibility.values import read_output, stable, types_of
from tests.support.sites import page, serving

_TOKEN = "a-long-enough-secret"
_ARTICLE = {
    "id": "a/1",
    "text": "Rain at noon",
    "title": "Rain",
    "url": "https://harbour.example/rain",
    "source": "Harbour News",
    "published": "2020-01-02T03:04:05Z",
    "categories": ["Weather"],
    "desk": "city",
}


def observe():
    news = read_output("news.jsonl")
    with serving() as site, _served() as (summary, client):
        site["/ferry"] = page(news[0]["text"], "The ferry")

        def post(path, **body):
            return _answer(client.post(path, json=body))

        changed = {"id": "en-3", "text": "Snow"}
        observed = {
            "serve store": {"--json": summary},
            "add": post("/api/documents", documents=[*news, _ARTICLE]),
            "add again": post("/api/documents", documents=[_ARTICLE]),
            "add another text": post("/api/documents", documents=[changed]),
            "add without documents": post("/api/documents"),
            "query": post("/api/query", documents=news[4:10]),
            "query top": post("/api/query", documents=[{"text": "rain at noon!"}], top=1),
            "get": _answer(client.get("/api/documents/a%2F1")),
            "get a duplicate": _answer(client.get("/api/documents/en-3")),
            "get unknown": _answer(client.get("/api/documents/unknown")),
            "feed": _answer(client.get("/feed.atom?limit=2"), _atom),
            "feed of a category": _answer(client.get("/feed.atom?category=Weather"), _atom),
            "update": post("/api/documents", documents=[changed], update=True),
            "delete": _answer(client.delete("/api/documents/en-3")),
            # An article's id depends on its URL, and so on the site's port.
            "link": _answer(client.post("/api/links", json={"url": site.url("/ferry")}), _types),
            "search": _answer(client.get("/api/documents?q=noon")),
            "changes": _answer(client.get("/api/changes?limit=1"), _types),
            "feeds": _answer(client.get("/api/feeds"), _types),
            "metrics": _answer(client.get("/metrics"), _metrics),
            "token as a password": client.get("/metrics", auth=("", _TOKEN)).status_code,
        }
        del client.headers["Authorization"]
        observed["get without the token"] = _answer(client.get("/api/documents/en-1"))
        observed["health without the token"] = _answer(client.get("/api/health"))
    return stable(observed)


@contextmanager
def _served():
    command = [sys.executable, "-m", "twinsift", "serve", "store", "--port", "0", "--json"]
    with subprocess.Popen(
        [*command, "--allow-private"],
        stdout=subprocess.PIPE,
        env=os.environ | {"TWINSIFT_TOKEN": _TOKEN},
    ) as server:
        try:
            summary = json.loads(server.stdout.readline())
            with httpx.Client(base_url=summary["url"], timeout=120, trust_env=False) as client:
                client.headers["Authorization"] = f"Bearer {_TOKEN}"
                yield summary, client
        finally:
            server.terminate()


def _answer(response, parse=json.loads):
    return {
        "status": response.status_code,
        "media type": response.headers["content-type"].partition(";")[0],
        "body": parse(response.text),
    }


def _types(text):
    return types_of(json.loads(text))


def _atom(text):
    return _element(ElementTree.fromstring(re.sub(r"(urn:twinsift:)[0-9a-f]{32}", r"\1UID", text)))


def _element(element):
    """Children by name, with links by relation and entries in order."""
    if not len(element):
        # The position in a `next` link is the server's own.
        given = {k: re.sub(r"before=\w+", "before=N", v) for k, v in element.attrib.items()}
        return given or element.text
    children = {}
    for child in element:
        name = child.tag.removeprefix("{http://www.w3.org/2005/Atom}")
        if name in ("entry", "category"):
            children.setdefault(name, []).append(_element(child))
        else:
            children[f"link {child.get('rel')}" if name == "link" else name] = _element(child)
    return children


def _metrics(text):
    """The type and labels of each series."""
    return {
        sample.name: {"type": family.type, "labels": dict.fromkeys(sorted(sample.labels), True)}
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if not sample.name.endswith("_created")
    }
