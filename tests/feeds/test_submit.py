import pytest

from tests.support.sites import Reply, page, redirect


def submit(desk, path, *options):
    return desk.feeds("submit", desk.site.url(path), "--allow-private", *options)


def test_a_link_is_stored_once_with_its_title_and_categories(desk, site, story):
    text = story()
    site["/1"] = page(text, title="Наводнение")
    first = submit(desk, "/1?utm_source=mail", "--category", "World", "--category", "Weather")
    assert (first["status"], first["url"]) == ("added", site.url("/1"))
    assert submit(desk, "/1") == first | {"status": "unchanged"}
    [row] = desk.rows()
    assert (row["title"], row["text"]) == ("Наводнение", text)
    assert row["categories"] == ["World", "Weather"]


def test_a_link_folds_under_a_feeds_item(desk, site, story):
    site.update({"/1": page(story()), "/short": redirect("/1")})
    desk.publish("/f", {"title": "A", "link": "/1"})
    desk.poll()
    result = submit(desk, "/short")
    assert (result["duplicate_of"], result["reason"]) == (desk.rows()[0]["id"], "same_url")


def test_a_link_that_fails_for_now_is_completed_by_a_poll(desk, site, story):
    site["/1"] = Reply(status=500)
    assert "HTTP 500" in submit(desk, "/1", "--category", "World")["page_error"]
    site["/1"] = page(story(), title="Back")
    assert desk.poll()["updated"] == 1
    assert desk.categories() == {"Back": ["World"]}


@pytest.mark.parametrize(
    ("path", "options", "status", "cause"),
    [
        ("/1", [], 1, "not a public address"),
        ("/closed", ["--allow-private"], 1, "robots.txt"),
        ("/typo", ["--allow-private"], 1, "HTTP 404"),
        ("/", ["--allow-private"], 1, "front page"),
        ("/1", ["--allow-private", *(f"--category={name}" for name in "abcd")], 2, "at most 3"),
    ],
)
def test_a_refused_link_stores_nothing(desk, site, path, options, status, cause):
    site.update({"/1": page("x"), "/robots.txt": Reply("User-agent: *\nDisallow: /closed")})
    desk.publish("/f")
    outcome = desk.cli("feeds", "submit", desk.store, site.url(path), *options)
    assert outcome.status == status
    assert cause in outcome.err
    assert desk.rows() == []
    assert set(site.asked) <= {"/robots.txt", "/typo"}


@pytest.mark.parametrize(
    "line",
    [
        "submit store a.test/1",
        "submit store http://a.test/",
        "add http://a.test/f http://b.test/f",
    ],
)
def test_a_wrong_call_makes_no_store(cli, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    outcome = cli("feeds", *line.split())
    assert outcome.status != 0
    assert "URL" in outcome.err
    assert list(tmp_path.iterdir()) == []
