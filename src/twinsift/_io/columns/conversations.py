"""The text of a conversation: a list of turns, each with a role and what it said."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

_ROLE_FIELDS = ("role", "from")
_SAID_FIELDS = ("content", "value", "parts")
_CALL_FIELDS = ("tool_calls", "function_call")
TOOL_FIELDS = (*_CALL_FIELDS, "function", "name", "arguments", "input")
"""Where a turn holds what it passes to a tool."""
_SAME_ROLE = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


def is_turn(item: Any) -> bool:
    if not isinstance(item, Mapping):
        return False
    return _role(item) is not None and any(name in item for name in _SAID_FIELDS + _CALL_FIELDS)


def turn_with_content(turn: Mapping[str, Any], said: Any) -> dict[str, Any]:
    """One field of a turn, as a turn, so that its role still counts."""
    return {"role": _role(turn), "content": said}


def conversation_parts(turns: list[Any], name: str, roles: Collection[str]) -> list[str]:
    """What the turns of `roles` said. Without `roles`, all but the system's count.

    One long system prompt would otherwise make different conversations match.
    """
    wanted, said = set(map(_usual, roles)), []
    for turn in filter(None, turns):
        if not is_turn(turn):
            raise ValueError(f"{name!r} holds a turn without a role or without content")
        if (_role(turn) in wanted) if wanted else (_role(turn) != "system"):
            said += [turn.get(field) for field in _SAID_FIELDS + _CALL_FIELDS]
    return list(filter(None, _texts(said)))


def _role(turn: Mapping[str, Any]) -> str | None:
    return next(
        (_usual(role) for role in map(turn.get, _ROLE_FIELDS) if isinstance(role, str)), None
    )


def _usual(role: str) -> str:
    role = role.strip().lower()
    return _SAME_ROLE.get(role, role)


def _texts(said: Any) -> Iterator[str]:
    """Texts, tool calls and their results. Pictures and sounds have none of these fields."""
    if isinstance(said, list):
        for part in said:
            yield from _texts(part)
    elif isinstance(said, Mapping):
        yield from _texts([said.get(field) for field in ("text", "content", "function", "name")])
        for given in filter(None, (said.get("arguments"), said.get("input"))):
            yield (
                given
                if isinstance(given, str)
                else json.dumps(given, ensure_ascii=False, default=str)
            )
    elif said is not None:
        yield str(said)
