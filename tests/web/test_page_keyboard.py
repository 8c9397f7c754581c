"""Each task of the review page, done in Chromium with the keyboard alone."""

import json
from dataclasses import replace

from playwright.sync_api import expect

from tests.support.newsroom import TOPICS, add, give_model, pair_documents, stored
from twinsift import Classifier
from twinsift._store.db.documents import NewDocument


def categories(engine):
    return [stored(engine, id).categories for id in TOPICS]


def test_judging_pairs(pairs, visit):
    me = visit()
    assert me.reads(".pair h2") == ["weak-a", "weak-b"]
    words = stored(pairs, "weak-b").text.split()
    assert me.reads(".shared:not(.legend *)")[1].split() == words[:-14]
    assert me.reads(".prose mark")[1].split() == words[-14:]
    me.press("n", "n")
    assert me.reads("mark.found") == me.reads(".prose mark")[1:]
    me.send("d")
    assert stored(pairs, "weak-b").duplicate_of is None
    me.send("j")
    me.send("j")
    assert me.reads(".pair h2") == ["strong-a", "strong-b"]
    me.send("s")
    assert me.reads(".figures strong") == ["50%", "0.73"]
    me.send("k")
    assert me.reads(".pair h2") == ["near-a", "near-b"]
    me.send("s")
    assert stored(pairs, "near-b").duplicate_of == "near-a"
    me.send("d")
    assert me.reads(".empty h2") == ["No pairs are waiting"]
    for _ in range(4):
        me.send("u")
    assert me.reads(".pair h2") == ["weak-a", "weak-b"]
    assert stored(pairs, "weak-b").duplicate_of == "weak-a"


def test_keys_work_under_a_russian_layout_and_do_not_repeat(pairs, visit):
    me = visit()
    keys = me.page.context.new_cdp_session(me.page)
    keys.send(
        "Input.dispatchKeyEvent",
        {"type": "keyDown", "key": "ы", "code": "KeyS", "autoRepeat": True},
    )
    with me.page.expect_navigation():
        keys.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "в", "code": "KeyD"})
    assert me.reads(".last p") == ["Marked as different: weak-a"]


def test_two_moderators_disagree_about_a_pair(pairs, visit, colleague):
    me = visit()
    colleague(me).send("d")
    me.send("s")
    assert "marked this pair as different while you were reading" in me.reads("[role=alert]")[0]
    assert stored(pairs, "weak-b").duplicate_of is None
    assert me.reads(".last") == []
    me.send("s")
    assert stored(pairs, "weak-b").duplicate_of == "weak-a"
    assert me.reads(".pair h2") == ["near-a", "near-b"]


def test_setting_categories(desk, visit):
    me = visit()
    me.send("g", "c")
    suggested = me.reads(".card[aria-current] .name")
    shares = [int(share.strip("<>%")) for share in me.reads(".card[aria-current] .share")]
    assert (suggested[0], len(shares), shares) == ("sport", 3, sorted(shares, reverse=True))
    me.press("1", "2", "3", "t")
    me.type("a fourth")
    me.press("Enter")
    assert me.reads(".card[aria-current] [data-accepts]") == ["At most three"]
    me.press("Escape")
    me.send("2", "Enter")
    me.send("Enter")
    me.press("j", "t")
    me.type("Музыка, SPORT")
    me.send("Enter")
    me.send("0")
    first = ["sport", suggested[2], "a fourth"]
    assert categories(desk) == [first, ["business"], [], ["Музыка", "sport"]]
    assert me.reads(".empty h2") == ["No articles are waiting"]
    me.send("u")
    assert me.reads(".card h2") == ["About science"]


def test_accepting_in_bulk_and_retraining(desk, visit):
    me = visit("/categories")
    me.press("j", "t")
    me.type("money")
    me.send("Escape", "k", "Enter")
    me.send("Shift+A")
    assert categories(desk) == [["sport"], ["money"], ["science"], ["arts, culture"]]
    me.send("r")
    me.send("Enter")
    expect(me.page.locator(".banner")).to_contain_text("The model was trained")
    assert "money" in Classifier.load(desk.folder / "model.npz").categories
    me.send("Escape")
    me.send("u")
    assert categories(desk) == [["sport"], [], [], []]


def test_bulk_leaves_the_suggestions_that_are_not_sure_enough(desk, visit):
    add(desk, [NewDocument(id="vague", text="goal bank planet opera")])
    give_model(desk)
    me = visit("/categories")
    shares = [int(share.strip("<>%")) for share in me.reads(".option:first-of-type .share")]
    assert shares[0] < 50 <= min(shares[1:])
    me.tab_to("[name=least]")
    me.send("ArrowDown", "Escape", "Shift+A")
    assert me.reads(".card h2") == ["vague"]
    me.send("Shift+A")
    assert me.reads(".card h2") == ["vague"]
    assert me.reads(".banner")[0].startswith("Nothing was accepted")


def test_two_moderators_disagree_about_categories(desk, visit, colleague):
    me = visit("/categories")
    other = me.reads(".card[aria-current] .name")[1]
    colleague(me).send("Enter")
    me.send("2", "Enter")
    assert "changed this article's categories to: sport" in me.reads("[role=alert]")[0]
    assert stored(desk, "sport").categories == ["sport"]
    me.send("2", "Enter")
    assert stored(desk, "sport").categories == ["sport", other]
    assert me.reads("h1") == ["Categories"]


def test_checking_a_text(pairs, visit):
    me = visit()
    me.send("g", "t")
    me.type(stored(pairs, "near-b").text)
    me.send("Control+Enter")
    assert me.reads(".rows .score") == ["1.000", "0.660"]
    assert me.reads(".rows .tag") == ["Match: same text", "Below the threshold of 0.7"]
    me.tab_to(".rows button:enabled")
    me.send("Enter")
    assert me.reads(".pair h2")[-1] == "near-a"
    me.press("t")
    me.type("Nothing like it is stored")
    me.send("Control+Enter")
    assert me.reads(".empty h2") == ["No match"]


def test_splitting_a_cluster_then_exporting_and_undoing_that(pairs, visit):
    me = visit()
    me.send("g", "s")
    assert me.reads(".rows .headline") == ["copy-a", "weak-a", "strong-a"]
    assert me.reads(".details li")[:2] == ["a.example", "b.example"]
    me.tab_to(".rows .headline")
    me.send("Enter")
    me.tab_to(".rows .button")
    me.send("Enter")
    me.send("d")
    assert me.reads(".standing .tag") == ["Not matched"]
    me.send("g", "h")
    me.tab_to("[download]")
    with me.page.expect_download() as download:
        me.press("Enter")
    label = json.loads(download.value.path().read_text())
    assert (label["id_a"], label["id_b"], label["duplicate"]) == ("copy-a", "copy-b", 0)
    me.tab_to(".rows button")
    me.send("Enter")
    me.send("g", "s")
    me.press("/")
    me.type("copy-b")
    me.send("Enter")
    me.click(".results .headline")
    assert me.reads(".rows .headline") == ["copy-a", "copy-b"]


def subscribe(engine, url, title, error=None):
    with engine.write() as writer:
        writer.feeds.subscribe(url.replace("//", "//user:password@"), url, title)
        feed = writer.feeds.all()[-1]
        writer.feeds.record_poll(replace(feed, polled=1, error=error), {}, 1)


def test_seeing_feed_health_and_editing_mappings(desk, visit):
    subscribe(desk, "http://a.example/rss", "Sound")
    subscribe(desk, "http://b.example/rss", "Broken", "The server answered 503.")
    me = visit()
    me.send("g", "f")
    assert me.reads(".rows :is(.headline, .fault, .tag)") == [
        *("Broken", "The server answered 503.", "Failing", "Sound", "Healthy")
    ]
    assert "password" not in me.page.content()
    me.send("g", "m")
    me.press("t")
    me.type("Goal")
    me.press("Tab", "Tab")
    me.type("sport, football")
    me.send("Enter")
    me.tab_to("li:has([name=tag][value=bank]) [name=to]")
    me.type("money")
    me.send("Enter")
    assert categories(desk)[:2] == [["sport", "football"], ["money"]]
    me.tab_to("li:has([name=tag][value=goal]) [name=to]")
    me.type("games")
    me.send("Enter")
    me.tab_to("li:has([name=tag][value=bank]) [name=remove]")
    me.send("Enter")
    assert categories(desk)[:2] == [["games"], []]
    me.send("u")
    assert categories(desk)[:2] == [["games"], ["money"]]


def markup(field):
    return f"{field}\"'></title></textarea><img class=x src=x><script>alert(1)</script>{{{{7*7}}}}"


def test_markup_in_any_field_stays_text_on_every_screen(engine, visit):
    url = "javascript:alert(1)"
    documents = [
        replace(
            each,
            id=markup("id") + each.id,
            title=markup("title"),
            text=f"{markup('text')} {each.text} {markup('end')}",
            url=url if n % 2 else 'http://a.example/"onfocus="alert(1)"class="x',
            source=markup("source").replace("/", ""),
            metadata={"tags": [markup("tag")]},
        )
        for n, each in enumerate(pair_documents()[:2])
    ]
    add(engine, documents)
    give_model(engine, {markup("category"): documents[0].text, "other": "other words"})
    subscribe(engine, "http://a.example/" + markup("feed"), markup("name"), markup("error"))
    me = visit()

    def shows(*fields):
        text = me.page.locator("body").inner_text()
        assert [field for field in fields if markup(field)[:35] not in text] == []
        assert me.page.locator(".x, [onfocus], script:not([src^='/static/'])").count() == 0
        for link in me.page.locator("a").evaluate_all("links => links.map(a => a.href)"):
            assert link.startswith("http://")

    shows("id", "title", "text", "end")
    assert url in me.reads(".details li")
    me.send("s")
    for key, fields in {"s": ["title"], "f": ["feed", "name", "error"], "m": ["tag"]}.items():
        me.send("g", key)
        shows(*fields)
    me.send("g", "c")
    shows("id", "title", "text", "category")
    me.send("1", "Enter")
    assert stored(engine, documents[0].id).categories == [markup("category")]
    me.send("g", "h")
    shows("title", "category")
    me.tab_to(".rows a")
    me.send("Enter")
    shows("id", "title", "text", "category")
    me.send("g", "t")
    me.type(documents[1].text)
    me.send("Control+Enter")
    shows("id", "title", "text")
    assert me.page.locator("textarea").input_value() == documents[1].text
    me.send("g", "s")
    me.press("/")
    me.type(markup("asked").replace("'", ""))
    me.send("Enter")
    assert "<script>alert(1)</script>" in me.page.locator("[name=q]").input_value()
    shows()
