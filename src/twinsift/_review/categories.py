"""A moderator's choice of categories, for one article or for many at once."""

import csv
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from twinsift._categories.assign import category_names, moderate, reassign
from twinsift._categories.spelling import Spelling
from twinsift._store.db.assignments import CategoryAssignment
from twinsift._store.db.documents import ConflictError, NotFoundError, StoredRow
from twinsift._store.db.history import Moderator
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.write_transaction import WriteTransaction
from twinsift._text.strings import counted, one_line
from twinsift.errors import UsageError

MAX_TYPED_CHARACTERS = 1000
_COMMAS = str.maketrans("，、;；", ",,,,")
_CHANGED, _UNFAMILIAR = "that someone else had changed", "whose words the model hardly knows"


class Choice(NamedTuple):
    number: int
    revision: int
    """That of the assignment which the moderator saw."""
    categories: list[str]
    version: int = 0
    """`text_version` of the article that the moderator saw, or 0 for whichever is stored."""
    suggested: bool = False
    """The categories are the model's, and are accepted in bulk."""


def text_version(article: StoredRow) -> int:
    """Changes with the article's headline and text."""
    return 1 + zlib.crc32(f"{article.title or ''}\n{article.text}".encode(errors="replace"))


def typed_categories(reader: ReadTransaction, typed: str) -> list[str]:
    """The names in a text field. A known name keeps its spelling, and any comma in it."""
    if len(typed) > MAX_TYPED_CHARACTERS:
        raise UsageError(f"Type at most {MAX_TYPED_CHARACTERS} characters of categories.")
    if not (typed := one_line(typed)):
        return []
    names = reader.assignments.known_categories()
    known = {name.casefold().translate(_COMMAS): name for name in names}
    known |= {name.translate(_COMMAS): name for name in names}

    def spelled(name: str) -> str | None:
        return known.get(name) or known.get(name.casefold())

    typed = typed.translate(_COMMAS)
    if whole := spelled(typed):
        return [whole]
    parts = map(str.strip, next(csv.reader([typed], skipinitialspace=True)))
    return [spelled(part) or part for part in parts if part]


def as_typed(names: Sequence[str]) -> str:
    """What `typed_categories` reads back as these names."""
    return ", ".join(_quoted(n) if {",", '"'} & set(n.translate(_COMMAS)) else n for n in names)


def choose(writer: WriteTransaction, choice: Choice, by: Moderator) -> None:
    """Raises ConflictError if that would overrule, or apply to, something that was not shown."""
    names = Spelling(writer).of(category_names(choice.categories))
    _check(writer, choice, names)
    recipe = [moderate(writer, choice.number, names, by.name)]
    summary = f"Categorised as {', '.join(names)}" if names else "Given no category"
    writer.history.record(by, summary, "categories", recipe, article=choice.number)


def choose_many(writer: WriteTransaction, choices: Sequence[Choice], by: Moderator) -> int:
    """Pass over what `choose` would refuse, and suggestions that are no longer wanted or not safe.

    Returns how many articles were categorised. Raises ConflictError if all were passed over.
    """
    if writer.mappings.any_changed():
        # A mapping reaches its older articles in the background, and may not have got to these.
        assignments = writer.assignments.unmoderated([choice.number for choice in choices])
        reassign(writer, [each for each in assignments if each.state == "waiting"])
    spelling, accepted, left = Spelling(writer), [], Counter[str]()
    for choice in choices:
        names = spelling.of(category_names(choice.categories))
        if reason := _reason_to_leave(writer, choice, names):
            left[reason] += 1
        else:
            accepted.append((choice.number, names))
    recipe = [moderate(writer, number, names, by.name) for number, names in accepted]
    passed = " and ".join(f"{count} {reason}" for reason, count in left.items())
    if recipe:
        summary = f"Accepted {len(recipe)} in bulk" + (passed and f", and skipped {passed}")
        writer.history.record(by, summary, "categories", recipe)
    elif passed:
        raise ConflictError(
            f"Nothing was accepted. Skipped {passed}. Decide on each article separately."
        )
    return len(recipe)


def undo_choices(writer: WriteTransaction, recipe: Sequence[int]) -> str:
    """Withdraw an action's choices, whatever came after them. Returns what to tell the user."""
    found = writer.assignments.choices.get(recipe)
    writer.assignments.choices.delete(recipe)
    uncovered = {number for choice in found for number in (choice.article, choice.kept)}
    reassign(writer, writer.assignments.unmoderated(sorted(uncovered)))
    if not found:
        return "Undone, but nothing changed: what it categorised is no longer in the store."
    later = sum(choice.later is not None for choice in found)
    if not later:
        return "Undone."
    if len(found) == 1:
        return "Undone, but the article keeps its categories: a later decision applies."
    return f"Undone. A later decision still applies to {later} of its {len(found)} articles."


def choices_overruled(reader: ReadTransaction, recipe: Sequence[int]) -> str | None:
    """A label for an action whose articles have been given other categories since."""
    found = reader.assignments.choices.get(recipe)
    count = sum(c.later is not None and set(c.later) != set(c.categories) for c in found)
    if 0 < count < len(found):
        return f"Overruled for {count} of {counted(len(found), 'article')}"
    return "Overruled" if count else None


def _check(reader: ReadTransaction, choice: Choice, names: list[str]) -> CategoryAssignment:
    found = reader.documents([choice.number])
    if not found:
        raise NotFoundError("That article is no longer in the store.")
    if found[0].reason == "superseded":
        raise ConflictError("This is an earlier version of an article. Categorise the latest one.")
    if choice.version not in (0, text_version(found[0])):
        raise ConflictError(
            "This article has changed since it was shown. Read it again before you decide."
        )
    [present] = reader.assignments.get([choice.number])
    if present.revision not in (0, choice.revision) and set(present.categories) != set(names):
        who = "A mapping" if present.state == "mapped" else present.moderator or "Another moderator"
        raise ConflictError(
            f"{who} has changed this article's categories to: "
            f"{', '.join(present.categories) or 'none'}. Look again before you decide."
        )
    return present


def _reason_to_leave(reader: ReadTransaction, choice: Choice, names: list[str]) -> str | None:
    try:
        present = _check(reader, choice, names)
    except (ConflictError, NotFoundError):
        return _CHANGED
    if not choice.suggested:
        return None
    agrees = present.state == "moderated" and present.categories == names
    if not (present.kept and (present.state == "waiting" or agrees)):
        return _CHANGED
    return None if present.familiar else _UNFAMILIAR


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
