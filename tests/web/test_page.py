"""The review page without a browser: its guards, its paging, and requests that go wrong."""

import html
import random
import re
import time

import pytest
from fastapi.testclient import TestClient

from tests.support.newsroom import add, number, stored
from tests.support.texts import article
from twinsift._categories.assign import BATCH
from twinsift._store.db.documents import NewDocument
from twinsift._web.app import create_app
from twinsift._web.page.templating import chance, score, web_link

SCREENS = [
    "/",
    "/categories",
    "/categories/model",
    "/check",
    "/clusters",
    "/feeds",
    "/mappings",
    "/history",
    "/threshold",
]
TOKEN = "a-long-enough-secret"


def pair_address(engine, name):
    return f"/pairs/{number(engine, f'{name}-a')}/{number(engine, f'{name}-b')}"


def settled(client, address):
    """The screen once the server has categorised what is new."""
    deadline = time.monotonic() + 60
    while re.search("data-refresh|still being categorised", page := client.get(address).text):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return page


def walk(client, address):
    """The headlines on this page and on all that follow it."""
    page = settled(client, address)
    more = link(page, "]")
    return headlines(page) + (walk(client, more) if more else [])


def headlines(page):
    return re.findall(r'class="headline" href="[^"]+"><bdi[^>]*>([^<]*)', page)


def link(page, key):
    found = re.search(f'href="([^"]+)" data-key="{re.escape(key)}"', page)
    return found and html.unescape(found[1])


@pytest.mark.parametrize("address", [a for a in SCREENS if a not in {"/check", "/feeds"}])
def test_an_empty_screen_says_what_to_do_next(client, address):
    advice = re.search(r'class="empty".*?</section>', settled(client, address), re.DOTALL)[0]
    assert "<pre>twinsift " in advice or '<a href="/' in advice


def test_the_empty_feeds_screen_offers_to_add_one(client):
    page = settled(client, "/feeds")
    assert "No feeds yet" in page
    assert '<form method="post" action="/feeds"' in page


def test_screens_may_load_nothing_from_elsewhere(pairs, client):
    for address in [*SCREENS, "/articles/1", "/pairs/1/2", "/articles/999"]:
        policy = client.get(address).headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy


def test_the_token_guards_the_page_and_the_user_name_signs_decisions(pairs):
    with TestClient(create_app(pairs, token=TOKEN), base_url="http://127.0.0.1") as client:
        for address in [*SCREENS, "/labels/pairs.jsonl", "/articles/1", "/static/page.js"]:
            assert client.get(address).status_code == 401
            assert client.get(address, auth=("", TOKEN)).status_code == 200
        decision = {"url": pair_address(pairs, "weak"), "data": {"verdict": "different"}}
        assert client.post(**decision, auth=("редакция", "wrong")).status_code == 401
        assert stored(pairs, "weak-b").duplicate_of == "weak-a"
        client.post(**decision, auth=("редакция", TOKEN))
    with pairs.read() as reader:
        assert reader.decisions.current("weak-a", "weak-b").moderator == "редакция"


@pytest.mark.parametrize("header", [{"Origin": "http://other.example"}, {"Host": "other.example"}])
def test_another_site_cannot_decide(pairs, client, header):
    sent = client.post(pair_address(pairs, "weak"), data={"verdict": "different"}, headers=header)
    assert (sent.status_code, stored(pairs, "weak-b").duplicate_of) == (403, "weak-a")


@pytest.mark.parametrize("back", ["//other.example", "https://other.example", "/\\other", "/\n/x"])
def test_a_form_leads_back_only_to_our_own_screens(pairs, client, back):
    form = {"verdict": "same", "back": back}
    sent = client.post(pair_address(pairs, "weak"), data=form, follow_redirects=False)
    assert sent.headers["location"] == "/"


@pytest.mark.parametrize(
    ("address", "form", "status", "message"),
    [
        ("/articles/999", None, 404, "no longer in the store"),
        (f"/articles/{10**30}", None, 404, "no such page"),
        ("/articles?id=lost", None, 404, "no document with the id"),
        ("/?side=up", None, 404, "no such page"),
        ("/pairs/1/1", None, 422, "two different articles"),
        ("/pairs/1/999", "verdict=same", 404, "no longer in the store"),
        ("/pairs/1/2", "verdict=perhaps", 422, "arrived incomplete"),
        ("/articles/1/series", "seen=-1", 422, "arrived incomplete"),
        ("/articles/999/apart", "", 404, "no longer in the store"),
        ("/threshold?to=1.5", None, 422, "above 0 and at most 1"),
        ("/threshold?to=nan", None, 422, "above 0 and at most 1"),
        ("/threshold?to=0,7", None, 422, "is 0.7 already"),
        ("/threshold", "seen=0.7&to=high", 422, "above 0 and at most 1"),
        ("/threshold", "seen=0.8&to=0.9", 409, "changed to 0.7 while you were reading"),
        ("/check", b"\xff", 422, "arrived incomplete"),
        ("/categories", "accept=1", 422, "Choose or type a category"),
        ("/categories", "accept=1&typed-1=a,b,c,d", 422, "at most 3"),
        ("/categories", "accept=999&typed-999=a", 404, "no longer in the store"),
        ("/mappings", "to=sport", 422, "Say what to map"),
        ("/mappings", "tag=goal&to=,", 422, "at least one category"),
        ("/history/5/undo", "", 404, "undone already"),
    ],
)
def test_a_bad_request_gets_a_page_that_explains_it(pairs, client, address, form, status, message):
    answer = client.request("GET" if form is None else "POST", address, content=form)
    assert (answer.status_code, answer.headers["content-type"][:9]) == (status, "text/html")
    assert message in answer.text
    assert "No decisions yet" in client.get("/history").text


def test_a_verdict_that_is_sent_again_is_recorded_once_and_a_colleagues_is_added(pairs, client):
    decision = {"url": pair_address(pairs, "weak"), "data": {"verdict": "different"}}
    client.post(**decision)
    assert "made that decision already" in client.post(**decision).text
    client.cookies.clear()
    assert "recorded too" in client.post(**decision).text
    assert client.get("/history").text.count("<button>Undo</button>") == 2


def test_an_earlier_version_is_shown_as_one_and_takes_no_verdict(engine, client):
    add(engine, [NewDocument(id="crash", text="Two hurt", published=7200)])
    with engine.write() as writer:
        writer.add_superseded(NewDocument(id="crash", text="Twelve hurt", published=3600))
    cluster, pair = client.get("/articles/1").text, client.get("/pairs/1/2").text
    assert "Earlier version, 1970-01-01 01:00" in cluster
    assert "Earlier version" in pair
    assert not re.search('/apart|/series|name="verdict"', cluster + pair)


def test_lists_show_everything_once_over_their_pages(engine, client):
    rng = random.Random(0)
    copies = {f"s{n}": 30 if n == 7 else 2 + n % 2 for n in range(60)}
    texts = {name: article(rng, 20) for name in copies}
    add(
        engine,
        [
            NewDocument(id=f"{name}/{copy}", title=f"{name}/{copy}", text=texts[name])
            for name, count in copies.items()
            for copy in range(count)
        ],
    )
    newest = list(copies)[::-1]
    largest = sorted(newest, key=lambda name: -copies[name])
    assert walk(client, "/clusters?order=newest") == [f"{name}/0" for name in newest]
    assert walk(client, "/clusters") == [f"{name}/0" for name in largest]
    assert walk(client, "/categories") == [f"{name}/0" for name in newest]
    members = [title for title in walk(client, "/articles?id=s7/3") if title != "s7/0"]
    assert members == [f"s7/{copy}" for copy in range(1, 30)]


@pytest.mark.parametrize(
    "address", ["/clusters", "/clusters?order=newest", "/categories", "/articles/1"]
)
def test_each_page_leads_back_to_the_one_before_it(engine, client, address):
    ids = [(n, copy) for n in range(80) for copy in range(2 if n else 80)]
    add(engine, [NewDocument(id=f"{id}", title=f"{id}", text=f"story {id[0]}") for id in ids])
    pages = [settled(client, address)]
    for _ in range(3):
        pages.append(settled(client, link(pages[-1], "]")))
    page = pages.pop()
    for earlier in reversed(pages):
        page = settled(client, link(page, "["))
        assert headlines(page) == headlines(earlier)
    assert link(page, "[") is None


@pytest.mark.parametrize(
    ("alike", "others", "named", "more"),
    [(40, 0, 1, False), (30, 1, 2, False), (30, 10, 6, True), (150, 1, 1, True)],
)
def test_a_cluster_says_when_it_names_only_some_sources(engine, client, alike, others, named, more):
    sources = ["wire.example"] * alike + [f"{n}.example" for n in range(others)]
    add(engine, [NewDocument(id=f"{n}", text="Rain", source=s) for n, s in enumerate(sources)])
    page = client.get("/clusters").text
    assert (page.count(".example"), "and more" in page) == (named, more)


def test_a_changed_mapping_reaches_every_stored_article_and_so_does_its_undo(engine, client):
    count, tags = BATCH + 150, {"tags": ["Goal"]}
    add(engine, [NewDocument(id=f"{n}", text=f"{n}", metadata=tags) for n in range(count)])
    assert f"{count} articles" in settled(client, "/mappings")

    def categories():
        settled(client, "/mappings")
        with engine.read() as reader:
            return [each.categories for each in reader.documents(list(range(1, count + 1)))]

    client.post("/mappings", data={"tag": "goal", "to": "sport"})
    assert categories() == [["sport"]] * count
    client.post("/history/1/undo")
    assert categories() == [[]] * count


def test_a_story_without_a_title_is_listed_by_its_opening(engine, client):
    add(engine, [NewDocument(id=id, text="Rain is expected at the weekend") for id in "ab"])
    assert walk(client, "/clusters") == ["Rain is expected at the weekend"]


def test_skipping_past_the_end_shows_the_last_pair(pairs, client):
    assert walk(client, "/?skip=5000") == ["strong-a", "strong-b"]


def test_a_long_text_is_cut_and_says_so(engine, client):
    text = article(random.Random(0), 50_000)
    add(engine, [NewDocument(id="a", text=text), NewDocument(id="b", text=f"{text} more")])
    for page in (client.get("/"), client.get("/articles/1")):
        assert re.search(r"\d more characters not shown", page.text)
        assert len(page.text) < len(text) / 3


def test_a_model_that_cannot_be_trained_or_read_is_explained(pairs, client):
    client.post("/categories", data={"accept": 1, "typed-1": "sport"})
    client.post("/categories/model")
    assert "needs articles in at least two" in settled(client, "/categories/model")
    (pairs.folder / "model.npz").write_bytes(b"damaged")
    deadline = time.monotonic() + 60
    while 'role="alert"' not in (page := client.get("/categories").text):
        assert time.monotonic() < deadline
    assert "model.npz" in page


@pytest.mark.parametrize(
    "url",
    [
        "javascript:go()",
        " javascript:go()//http://a",
        "data:text/html,a",
        "//a.example",
        "httpſ://a",
    ],
)
def test_only_http_and_https_are_links(url):
    assert web_link(url) is None
    assert web_link("HTTPS://пример.example/статья")


def test_a_near_miss_never_shows_as_the_threshold():
    assert [score(value) for value in (0.6999, 0.7, 0.57, 1)] == [
        "0.699",
        "0.700",
        "0.570",
        "1.000",
    ]


def test_a_probability_never_shows_as_a_certainty():
    assert [chance(value) for value in (0.004, 0.5, 0.994, 0.999)] == ["<1%", "50%", "99%", ">99%"]
