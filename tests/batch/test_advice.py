import random
import warnings

import pytest

import twinsift
from tests.support import texts


def cautions(rows, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        removed = twinsift.dedup(rows, **options).summary["removed"]
    return removed, [str(warning.message) for warning in caught]


def templated(own, count=100, language="en", seed=0):
    rng = random.Random(seed)
    head, foot = (texts.article(rng, 200, language) for _ in range(2))
    return [f"{head} {texts.article(rng, own, language)} {foot}" for _ in range(count)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_template_is_named_with_a_remedy_that_works(language):
    rows = templated(40, language=language)
    removed, (message,) = cautions(rows)
    assert message.startswith(f"{removed} of 100 documents were removed as duplicates of one, '0'")
    assert message.endswith("add --ignore-boilerplate.")
    assert cautions(rows, ignore_boilerplate=True) == (0, [])


def test_several_templates_count_together():
    rows = [row for site in range(6) for row in templated(40, 25, seed=site)]
    assert "shared template" in cautions(rows)[1][0]


@pytest.mark.parametrize("options", [{}, {"ignore_boilerplate": True}])
def test_a_remedy_that_would_not_work_is_not_offered(options):
    removed, (message,) = cautions(templated(8), **options)
    assert removed == 99
    assert "raise --threshold" in message


def test_reprints_may_add_a_line_of_their_own():
    assert cautions(templated(8), method="reprint") == (99, [])


def test_instalments_of_a_series_are_told_by_their_figures():
    rng = random.Random(0)
    parts = [texts.article(rng, 70) for _ in range(3)]
    rows = [" ".join(f"{part} {rng.randrange(10**4)}" for part in parts) for _ in range(60)]
    assert cautions(rows)[1][0].endswith("add --same-numbers.")
    assert cautions(rows, same_numbers=True) == (0, [])


def test_real_copies_are_not_suspect_however_many():
    rng = random.Random(0)
    story = texts.words(rng, 400)

    def edited():
        tokens = list(story)
        for _ in range(6):
            tokens[rng.randrange(400)] = texts.words(rng, 1)[0]
        return " ".join(tokens)

    versions = [" ".join(story + texts.words(rng, 20)) for _ in range(3)]
    for rows in (
        [" ".join(story)] * 150,
        versions * 50,
        [edited() for _ in range(150)],
        [f"{' '.join(story)} copy {at}" for at in range(150)],
    ):
        assert cautions(rows) == (149, [])


def test_a_template_in_a_small_part_of_a_corpus_is_left_to_the_report():
    assert cautions(templated(40, 20) + texts.corpus(200))[1] == []


def test_a_column_that_is_mostly_empty_is_named():
    rows = [{"summary": "rain" if at < 2 else None, "body": "snow"} for at in range(10)]
    (message,) = cautions(rows, text="summary")[1]
    assert message.startswith("8 of 10 documents have no words in 'summary'")
    assert cautions(["rain", "", "snow"])[1] == []


def test_a_column_of_labels_is_named():
    corpus = texts.corpus(2)
    rows = [{"body": corpus[at % 2], "section": ["sport", "art"][at % 2]} for at in range(60)]
    (message,) = cautions(rows, text="section")[1]
    assert message.startswith("Only 2 of 60 documents were kept, because 'section' holds")
    assert cautions(rows, text="body") == (58, [])


def test_web_pages_need_html():
    rng = random.Random(0)
    pages = [f"<!DOCTYPE html><body><p>{texts.article(rng)}</p></body>" for _ in range(3)]
    assert "Add --html" in cautions(pages)[1][0]
    assert cautions(pages, html=True)[1] == cautions(pages, method="exact")[1] == []
    assert cautions([f"How to write {page}" for page in pages])[1] == []
