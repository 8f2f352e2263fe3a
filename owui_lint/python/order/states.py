"""What a place may hold at one point of a function, as a graph of assignments, tests and merges."""

import ast
from collections.abc import Iterator

from .conditions import Condition


class State:
    __slots__ = ()


class Assigned(State):
    __slots__ = ("binding",)

    def __init__(self, binding: ast.AST) -> None:
        self.binding = binding


class Narrowed(State):
    """The earlier state, where a condition holds or fails."""

    __slots__ = ("before", "condition", "holds")

    def __init__(self, before: State, condition: Condition, holds: bool) -> None:
        self.before = before
        self.condition = condition
        self.holds = holds != condition.is_negated


class Merged(State):
    __slots__ = ("branches",)

    def __init__(self, branches: list[State]) -> None:
        self.branches = branches


class Deleted(State):
    """By `del`, or by the end of `except ... as name`."""

    __slots__ = ("node",)

    def __init__(self, node: ast.AST) -> None:
        self.node = node


# What it held when the function began: an argument, a value from outside, or nothing yet.
START = State()


def merged(*states: State | None) -> State | None:
    """None stands for a point that is never reached."""
    reached = list(dict.fromkeys(filter(None, states)))
    return Merged(reached) if len(reached) > 1 else reached[0] if reached else None


def earlier(state: State) -> list[State]:
    if isinstance(state, Merged):
        return state.branches
    return [state.before] if isinstance(state, Narrowed) else []


def beginnings(state: State) -> Iterator[State]:
    """The assignments and deletions that lead to a state, and START if it does."""
    pending, seen = [state], {state}
    for state in pending:
        if not isinstance(state, Merged | Narrowed):
            yield state
        for before in earlier(state):
            if before not in seen:
                seen.add(before)
                pending.append(before)
