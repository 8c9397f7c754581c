"""What the page says about decisions and their undoing, in Chromium."""

from dataclasses import replace

from tests.support.newsroom import add, number, pair_documents, series_documents, stored


def test_undone_is_said_once_and_only_of_an_undo_that_happened(pairs, visit, colleague):
    me = visit()
    me.send("d")
    me.send("s")
    me.send("u")
    assert me.reads(".banner")[0].startswith("Undone")
    me.page.reload()
    assert me.reads(".banner") == []
    other = colleague(me)
    other.send("g", "h")
    other.click(".rows button")
    me.send("u")
    assert me.reads("[role=alert]") == ["That decision has been undone already."]
    me.send("Enter")
    assert me.reads(".banner") == []
    other.send("g", "d")
    other.page.go_back()
    assert (other.reads("h1"), other.reads(".banner")) == (["History"], [])


def test_history_names_both_articles_and_what_was_overruled(pairs, visit, colleague):
    me = visit()
    other = colleague(me)
    me.send("d")
    other.send("s")
    other.send("s")
    other.send("s")
    with pairs.write() as writer:
        writer.remove(["near-a"])
    me.send("g", "h")
    assert me.reads(".rows .grow > p") == [
        *("near-b", "id near-a, no longer in the store"),
        *("weak-a", "weak-b") * 2,
    ]
    assert me.reads(".rows li:has(.tag) :is(.headline, .tag)") == [
        *("Marked as different", "Overruled")
    ]
    me.send("u")
    assert "still marked as the same" in me.reads(".banner")[0]
    assert stored(pairs, "weak-b").duplicate_of == "weak-a"


def test_overruling_a_decision_on_another_pair_takes_a_second_press(engine, visit, colleague):
    add(engine, series_documents(3))
    me = visit("/pairs/2/3")
    colleague(me).send("d")
    for other in (2, 3):
        me.page.goto(me.page.url.partition("/pairs")[0] + f"/pairs/1/{other}")
        me.send("s")
    assert "day-1" in me.reads("[role=alert]")[0]
    assert stored(engine, "day-2").duplicate_of is None
    me.send("s")
    assert (me.reads("[role=alert]"), stored(engine, "day-2").duplicate_of) == ([], "day-0")
    me.page.goto(me.page.url.replace("/1/3", "/2/3"))
    assert me.reads(".standing .muted")[0].endswith("Later decisions overruled that")


def test_a_verdict_does_not_land_on_a_text_that_was_replaced(pairs, visit):
    me = visit()
    [shown] = (each for each in pair_documents() if each.id == "weak-b")
    add(pairs, [replace(shown, text=f"{shown.text} correction")], update=True)
    me.send("d")
    assert "was replaced while you were reading" in me.reads("[role=alert]")[0]
    assert me.reads(".prose mark")[1].endswith("correction")
    assert stored(pairs, "weak-b").duplicate_of == "weak-a"
    me.send("d")
    assert stored(pairs, "weak-b").duplicate_of is None


def test_a_bulk_undo_says_what_it_left(desk, visit, colleague):
    me = visit("/categories")
    other = colleague(me)
    me.send("Shift+A")
    other.send("0")
    other.send("0")
    me.send("u")
    assert me.reads(".banner") == ["Undone. A later decision still applies to 1 of its 4 articles."]


def kept(engine, count):
    return [n for n in range(count) if not stored(engine, f"day-{n}").duplicate_of]


def test_keeping_members_on_their_own_and_breaking_a_series_up(engine, visit):
    documents = series_documents(7)
    add(engine, documents[:5])
    me = visit(f"/pairs/1/{number(engine, 'day-1')}")
    me.send("o")
    me.send("c")
    assert me.reads("#cluster") == ["This cluster’s 4 articles"]
    me.click(".rows li:nth-child(2) .headline")
    me.send("o")
    assert kept(engine, 5) == [0, 1, 2]
    me.page.goto(me.page.url.rpartition("/")[0] + "/1")
    add(engine, documents[5:6])
    me.send("x")
    assert (len(me.reads("[role=alert]")), kept(engine, 6)) == (1, [0, 1, 2])
    me.send("x")
    add(engine, documents[6:])
    assert kept(engine, 7) == list(range(7))
    me.send("u")
    assert kept(engine, 7) == [0, 1, 2]
