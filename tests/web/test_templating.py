"""How the page shows stored values."""

import pytest

from twinsift._web.page.templating import reworded


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Filed under sport, arts", "Categorised as sport, arts"),
        ("Filed under no category", "Given no category"),
        ("Kept on its own", "Kept separately"),
        ("Marked 1,200 articles as not copies", "Marked 1,200 articles as not duplicates"),
        ("Accepted 2 in bulk, and left 1", "Accepted 2 in bulk, and skipped 1"),
        ("Moved to the story “Filed under X”", "Moved to the story “Filed under X”"),
    ],
)
def test_stored_summaries_are_shown_in_the_words_of_the_page(stored, shown):
    assert reworded(stored) == shown
