"""A backlog's steps give way to moderators and API writes, and still get done."""

import time

import pytest

from tests.support.events import reports
from twinsift import Store
from twinsift._store.engine import Engine
from twinsift._web import background


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "_STEP_STORIES", 5)
    with Store(tmp_path) as store:
        store.add(reports(5, 4))
    with Engine(tmp_path) as opened:
        yield opened


def waiting_after_a_request(engine, *, deciding, seconds, writing=False):
    def waiting():
        with engine.read() as reader:
            return reader.stories.waiting()

    worker, before = background.BackgroundWorker(engine), waiting()
    with worker.writing() if writing else worker.paused(deciding=deciding):
        pass
    job = worker.group_stories()
    while job.running and waiting() == before:
        time.sleep(0.01)
    deadline = time.monotonic() + seconds
    while job.running and time.monotonic() < deadline:
        time.sleep(0.01)
    worker.close()
    return waiting()


def test_grouping_stops_after_one_step_while_a_moderator_decides(engine):
    assert waiting_after_a_request(engine, deciding=True, seconds=1) == 15


def test_grouping_goes_on_for_a_reader(engine, monkeypatch):
    monkeypatch.setattr(background, "_DECIDING_SECONDS", 600)
    assert waiting_after_a_request(engine, deciding=False, seconds=60) == 0


def test_moderators_cannot_hold_it_up_for_ever(engine, monkeypatch):
    monkeypatch.setattr(background, "_DECIDING_SECONDS", 600)
    monkeypatch.setattr(background, "_LONGEST_BACKLOG_PAUSE_SECONDS", 0.01)
    assert waiting_after_a_request(engine, deciding=True, seconds=60) == 0


@pytest.mark.parametrize(("longest", "seconds", "left"), [(600, 1, 15), (0.01, 60, 0)])
def test_grouping_waits_for_api_writes_but_not_for_ever(
    engine, monkeypatch, longest, seconds, left
):
    monkeypatch.setattr(background, "_WRITING_SECONDS", 600)
    monkeypatch.setattr(background, "_LONGEST_PAUSE_FOR_WRITES_SECONDS", longest)
    assert waiting_after_a_request(engine, deciding=False, writing=True, seconds=seconds) == left
