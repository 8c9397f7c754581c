"""A moderator's changes to the mappings from feeds' own categories."""

from twinsift._categories.mappings import apply_mapping, mapping_subject, mapping_targets
from twinsift._store.db.documents import ConflictError
from twinsift._store.db.history import Moderator
from twinsift._store.db.mappings import Mapping
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.write_transaction import WriteTransaction
from twinsift._text.strings import counted


def change_mapping(
    writer: WriteTransaction, source: str, tag: str, seen: list[str], to: list[str], by: Moderator
) -> None:
    """Replace the categories `seen` by `to`. An empty list stands for no mapping.

    Raises ConflictError if the mapping is now neither of the two.
    """
    source, tag = mapping_subject(writer, source, tag)
    to = [] if seen and not to else mapping_targets(writer, to)
    subject = f"“{tag}”" if tag else source
    if (present := writer.mappings.get(source, tag)) not in (seen, to):
        state = f"is now mapped to {', '.join(present)}" if present else "is no longer mapped"
        raise ConflictError(f"{subject} {state}. Look again before you change it.")
    recipe = writer.mappings.add_change(Mapping(source, tag, to))
    covered = counted(apply_mapping(writer, source, tag), "article")
    summary = f"Mapped {subject} to {', '.join(to)}" if to else f"Removed the mapping of {subject}"
    writer.history.record(by, f"{summary} ({covered})", "mapping", recipe)


def undo_mapping(writer: WriteTransaction, recipe: int) -> str:
    """Withdraw a change, whatever came after it. Returns what to tell the user."""
    change, newest = writer.mappings.change(recipe), writer.mappings.is_newest(recipe)
    writer.mappings.delete_change(recipe)
    if not newest:
        return "Undone, but the mapping stays as it is: a later change applies."
    if writer.mappings.get(change.source, change.tag) == change.categories:
        return "Undone, but the mapping stays as it is: an earlier change did the same."
    apply_mapping(writer, change.source, change.tag)
    return "Undone."


def mapping_overruled(reader: ReadTransaction, recipe: int) -> str | None:
    """A label for a change that a different one has replaced."""
    change = reader.mappings.change(recipe)
    holds = reader.mappings.get(change.source, change.tag) == change.categories
    return None if holds else "Overruled"
