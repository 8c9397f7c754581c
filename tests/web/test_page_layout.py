"""Two texts on a phone, and what can be copied, in Chromium."""

import random

from tests.support.newsroom import add
from tests.support.texts import article
from twinsift._store.db.documents import NewDocument

HEADLINE = "The council votes to close the old harbour bridge for repairs until the end of next {}"
ID = "https://wire.example/" + "a-long-part-of-the-address/" * 8
IN_SIGHT = """element => {
    const { left, top, height } = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(left + 2, top + height / 2));
}"""
CUT = """all => all.filter(
    (each) => each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1
).length"""


def add_long_pair(engine):
    start, middle, end = (article(random.Random(seed), 2000) for seed in range(3))
    text = f"{start} {{}} {middle} {{}} {end}"
    sides = [("May", text.format("twelve", "-4%")), ("June", text.format("two", "4%"))]
    documents = [
        NewDocument(id=ID + month, title=HEADLINE.format(month), text=own) for month, own in sides
    ]
    add(engine, documents)


def test_a_phone_shows_whole_headlines_and_leads_to_each_difference(engine, visit, page):
    add_long_pair(engine)
    page.set_viewport_size({"width": 360, "height": 640})
    me = visit()
    assert me.reads(".pair h2") == [HEADLINE.format("May"), HEADLINE.format("June")]
    assert page.locator(".pair :is(h2, .details, .prose)").evaluate_all(CUT) == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    found = []
    for _ in range(4):
        assert page.locator("[data-next-difference]").evaluate(IN_SIGHT)
        page.click("[data-next-difference]")
        assert page.locator(".found").evaluate(IN_SIGHT)
        found += me.reads(".found")
    assert found == ["twelve", "two", "-4", "4"]
    assert len(me.reads(".prose")[0]) < 1000
    page.check("[data-expand]")
    assert len(me.reads(".prose")[0]) > 10_000


def test_one_click_selects_a_whole_id(engine, visit, page):
    add_long_pair(engine)
    visit()
    page.locator(".copyable").first.click()
    assert page.evaluate("getSelection().toString()") == ID + "May"
