"""The invented outlets of reports.jsonl, each with an RSS feed and its pages, on this machine.

`python demo_feeds.py FILE.opml` lists the feeds in that file, and serves them until it is stopped.
"""

import json
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from email.utils import formatdate
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LINES = Path(__file__).with_name("reports.jsonl").read_text(encoding="utf-8").splitlines()
REPORTS = [json.loads(line) for line in LINES]
# The feeds move all dates to the present, so that the newest report is a quarter of an hour old.
DEMO_NOW = max(datetime.fromisoformat(report["published"]) for report in REPORTS).timestamp() + 900


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def local_feeds(folder: Path) -> Iterator[list[str]]:
    """Write the sites into `folder` and serve them. Gives the feeds' addresses."""
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        site, feeds = f"http://127.0.0.1:{server.server_port}", []
        items: dict[str, str] = {}
        for number, report in enumerate(REPORTS):
            (folder / f"report-{number}.html").write_text(page(report), encoding="utf-8")
            own = item(report, f"{site}/report-{number}.html")
            items[report["source"]] = items.get(report["source"], "") + own
        for number, (outlet, own) in enumerate(items.items()):
            feed = f'<rss version="2.0"><channel><title>{outlet}</title>{own}</channel></rss>'
            (folder / f"feed-{number}.xml").write_text(feed, encoding="utf-8")
            feeds.append(f"{site}/feed-{number}.xml")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield feeds
        finally:
            server.shutdown()


def page(report: dict) -> str:
    title = escape(report["title"])
    body = "".join(f"<p>{escape(part)}</p>" for part in report["text"].split("\n\n"))
    head = f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title></head>'
    return f"{head}<body><h1>{title}</h1><article>{body}</article></body></html>"


def item(report: dict, link: str) -> str:
    age = DEMO_NOW - datetime.fromisoformat(report["published"]).timestamp()
    fields = {
        "title": report["title"],
        "link": link,
        "pubDate": formatdate(time.time() - age, usegmt=True),
        "category": report["tag"],
        "description": report["text"],
    }
    tags = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items())
    return f"<item>{tags}</item>"


def main(opml: str) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory() as folder, local_feeds(Path(folder, "sites")) as feeds:
        outlines = "".join(f'<outline type="rss" xmlUrl="{url}"/>' for url in feeds)
        Path(opml).write_text(f'<opml version="2.0"><body>{outlines}</body></opml>')
        print(f"Serving {len(feeds)} feeds, listed in {opml}.", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
