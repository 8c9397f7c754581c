"""Moderators' changes to stories: merging two, and moving an article."""

from collections.abc import Sequence
from typing import Any

import xxhash

from twinsift._store.db.documents import ConflictError
from twinsift._store.db.history import Moderator
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.write_transaction import WriteTransaction
from twinsift.errors import InputError

MOST_MERGED = 2000
"""The most reports that one action moves."""


def members_seen(reader: ReadTransaction, story: int) -> str:
    """Stands for the reports that a moderator is shown. More copies of them change nothing."""
    return xxhash.xxh3_64_hexdigest(str(reader.stories.members_of([story])).encode())


def merge_stories(
    writer: WriteTransaction, story: int, into: int, *, seen: str, by: Moderator
) -> bool:
    """Move all of a story's reports into another. False if that has been done already."""
    if story == into:
        raise InputError("A story cannot be merged with itself. Choose another.")
    if writer.stories.successor(story) == into:
        return False
    _check_target(writer, into)
    if not (members := writer.stories.members(story)) or members_seen(writer, story) != seen:
        raise ConflictError("This story changed while you were reading. Look again.")
    if len(members) > MOST_MERGED:
        raise InputError(
            f"One decision can move at most {MOST_MERGED:,} reports. "
            "Merge the other story into this one instead."
        )
    writer.story_update.renew([story, into])
    [own] = writer.stories.get([story])
    summary = f"Merged its story into “{_headline(writer, into)}”"
    _move(writer, members, story, into, summary, own.central, by)
    return True


def move_article(
    writer: WriteTransaction, article: int, story: int, to: int | None, *, by: Moderator
) -> bool:
    """Move a kept article and its duplicates from `story` to another, or to one of their own.

    False if that has been done already.
    """
    if story == to:
        raise InputError("The article is in that story already. Choose another.")
    report = next(iter(writer.stories.reports([article], copies=1)), None)
    if not report or report.story != story:
        alone = report and writer.stories.members(report.story) == [article]
        if report and report.moved and (report.story == to if to else alone):
            return False
        raise ConflictError("That article left this story while you were reading. Look again.")
    if to is not None:
        _check_target(writer, to)
    elif writer.stories.members(story) == [article]:
        raise ConflictError("That article is a separate story already.")
    writer.story_update.renew([to or story])
    summary = f"Moved to the story “{_headline(writer, to)}”" if to else "Moved out of its story"
    _move(writer, [article], story, to, summary, article, by)
    return True


def undo_moves(writer: WriteTransaction, recipe: dict[str, Any]) -> str:
    """Takes the undo recipe of an action of the kind "story", and returns a notice."""
    later = writer.stories.moved_again(recipe["moves"])
    writer.story_update.renew(writer.story_changes.undo(recipe["moves"]))
    return "Undone. What was moved again later stays where it is." if later else "Undone."


def moves_overruled(reader: ReadTransaction, recipe: dict[str, Any]) -> str | None:
    if not (later := reader.stories.moved_again(recipe["moves"])):
        return None
    return "Overruled" if later == len(recipe["moves"]) else "Overruled in part"


def _move(
    writer: WriteTransaction,
    members: Sequence[int],
    story: int,
    to: int | None,
    summary: str,
    article: int,
    by: Moderator,
) -> None:
    changes = writer.story_changes
    to = to or changes.next_number()
    moves = changes.move(members, to)
    if changes.is_empty(story):
        changes.redirect(story, to)
    writer.story_update.renew([story, to])
    writer.history.record(by, summary, "story", {"moves": moves}, article=article)


def _check_target(writer: WriteTransaction, story: int) -> None:
    if writer.story_changes.is_empty(story):
        raise ConflictError(
            "The story that you chose was merged or removed while you were reading. Look again."
        )


def _headline(reader: ReadTransaction, story: int) -> str:
    return reader.stories.headlines(reader.stories.get([story]))[0]
