"""Polling in the server."""

import json
import logging
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.support.sites import Reply, page, rss
from twinsift._feeds import poll
from twinsift._feeds.http.limits import Limits
from twinsift._store.engine import Engine
from twinsift._web.app import create_app

HOUR = 3600


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def polling_server(desk, seconds):
    with Engine(desk.store, create=True) as engine:
        app = create_app(engine, allow_private=True, poll_seconds=seconds)
        with TestClient(app, base_url="http://127.0.0.1") as api:
            yield api


def state(api):
    return api.get("/api/feeds").json()["polling"]


def statuses(api):
    return [feed["status"] for feed in api.get("/api/feeds").json()["results"]]


def test_added_and_retried_feeds_are_polled_at_once_and_alone(desk, site, story):
    desk.publish("/old")
    site["/new"], site["/1"] = rss({"title": "One", "link": "/1"}), page(story())
    with polling_server(desk, HOUR) as api:
        until(lambda: state(api)["last"])
        first = state(api)
        assert first["last"] < first["next"]
        api.post("/api/feeds", json={"url": site.url("/new")})
        until(lambda: "One" in api.get("/feed.atom").text)

        site["/shell"] = Reply(status=500)
        desk.feeds("add", site.url("/shell"))
        until(lambda: statuses(api) == ["ok", "ok", "failing"])
        site["/shell"] = rss()
        api.post("/api/feeds/3/retry")
        until(lambda: statuses(api) == ["ok"] * 3 and state(api) == first)
    assert (site.asked.count("/old"), site.asked.count("/shell")) == (1, 2)


def test_polling_goes_on_after_a_failure(desk, site, monkeypatch):
    desk.publish("/f", {"title": "One"})
    with monkeypatch.context() as broken:
        broken.setattr(poll, "read_or_discover", lambda *_: 1 / 0)
        with polling_server(desk, 0.05) as api:
            until(lambda: "ZeroDivisionError" in (state(api)["error"] or ""))
            assert "The last poll stopped with an error" in api.get("/feeds").text
            broken.undo()
            until(lambda: state(api)["last"])
            assert (state(api)["error"], list(desk.verdicts())) == (None, ["One"])


def test_a_second_poll_waits_for_the_first(desk, site, caplog):
    caplog.set_level(logging.INFO, "twinsift")
    desk.publish("/f")
    release = threading.Event()
    site["/f"] = lambda _: release.wait(120) and rss({"title": "One"})
    with (
        polling_server(desk, HOUR) as api,
        Engine(desk.store) as other,
        ThreadPoolExecutor() as pool,
    ):
        until(lambda: site.asked)
        second = pool.submit(poll.poll, other, Limits(allow_private=True))
        until(lambda: "Waiting for another poll" in caplog.text)
        assert site.asked == ["/f"]
        assert api.post("/api/documents", json={"documents": [{"text": "a b"}]}).status_code == 200
        release.set()
        assert (second.result().feeds, second.result().added) == (1, 0)


def test_one_command_makes_the_store_and_a_signal_ends_a_stalled_poll(desk, site, story):
    site["/f"], site["/1"] = rss({"title": "One", "link": "/1"}), site.stall
    command = [sys.executable, "-m", "twinsift", "serve", desk.store, "--port", "0", "--json"]
    with subprocess.Popen(
        [*command, "--poll-every", "1h", "--allow-private"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            feed = {"url": site.url("/f")}
            httpx.post(f"{url}/api/feeds", json=feed, trust_env=False, timeout=60)
            until(lambda: "/1" in site.asked)
        finally:
            server.terminate()
        assert (server.stderr.read(), server.wait()) == ("", 0)
    # Had it waited for the page's deadline, the item would be stored without its text.
    assert desk.rows() == []
    site["/1"] = page(text := story())
    desk.poll()
    assert [row["text"] for row in desk.rows()] == [text]


@pytest.mark.parametrize("interval", ["15", "0s", "soon"])
def test_a_bad_interval_makes_no_store(desk, interval):
    outcome = desk.cli("serve", desk.store, "--poll-every", interval)
    assert (outcome.status, "--poll-every" in outcome.err, desk.store.exists()) == (2, True, False)
