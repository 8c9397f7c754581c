"""Undoing anything that was done on the review page."""

from twinsift._review.categories import choices_overruled, undo_choices
from twinsift._review.mappings import mapping_overruled, undo_mapping
from twinsift._review.pairs import is_overruled, undo_pair
from twinsift._review.stories import moves_overruled, undo_moves
from twinsift._store.db.history import Action, Kind
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.write_transaction import WriteTransaction


def undo(writer: WriteTransaction, number: int) -> tuple[Kind, str]:
    """Returns the action's kind, and a notice that says what of it still stands."""
    action = writer.history.take(number)
    if action.kind == "categories":
        return action.kind, undo_choices(writer, action.recipe)
    if action.kind == "mapping":
        return action.kind, undo_mapping(writer, action.recipe)
    if action.kind == "story":
        return action.kind, undo_moves(writer, action.recipe)
    undo_pair(writer, **action.recipe)
    return action.kind, _after_pair(writer, action)


def overruled(reader: ReadTransaction, action: Action) -> str | None:
    """A short label, if later decisions have replaced any of the action's."""
    if action.kind == "categories":
        return choices_overruled(reader, action.recipe)
    if action.kind == "mapping":
        return mapping_overruled(reader, action.recipe)
    if action.kind == "story":
        return moves_overruled(reader, action.recipe)
    if not is_overruled(reader, action.recipe):
        return None
    return "Overruled, at least in part" if action.recipe.get("more") else "Overruled"


def _after_pair(reader: ReadTransaction, action: Action) -> str:
    article, other = action.article, action.other
    standing = article and other and reader.decisions.current(article.id, other.id)
    if not standing or reader.decisions.is_overruled(standing.number):
        return "Undone."
    marked_as = "the same" if standing.same else "different"
    whose = f"a decision by {standing.moderator}" if standing.moderator else "another decision"
    return f"Undone. The pair is still marked as {marked_as}, because of {whose}."
