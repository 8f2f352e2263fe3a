"""What a rule reports. Programs read the fields; the sentence for people is made from them last."""

import ast
from collections.abc import Hashable
from enum import Enum
from typing import NamedTuple

from .plans.steps import Fix
from .python.source import Span


class Outcome(Enum):
    """What the fault leads to. The value is the usual wording."""

    SAVE_FAILS = "the save fails"
    SAVE_MAY_FAIL = "the save fails on some servers"  # by their Python, or by whether pip is on
    EDITOR_REFUSES = "the web editor refuses the file"
    EVERY_CHAT_FAILS = "every chat fails"
    CALL_FAILS = "every call fails"
    RAISES = "it raises when it runs"
    NEVER_RUNS = "it never runs"
    WRONG_VALUE = "the code goes on with the wrong value"
    RESULT_LOST = "the result is lost"
    SETTING_LOST = "the setting has no effect"
    DATA_LEAKS = "one user's data reaches another"
    MODEL_MISLED = "the model is told less than was meant"
    SERVER_STALLS = "the whole server waits"
    SERVER_HARMED = "the server itself may break"
    NOT_SHOWN = "nothing is shown"
    WORKS_TODAY = "it works, but against convention"


class Hit(NamedTuple):
    """One mistake. A definition or parameter is marked by its name, any other node in full."""

    where: ast.AST | Span
    problem: str
    outcome: Outcome
    remedy: str
    fix: Fix | None = None
    # Wording for the outcome, where the usual one says too little. "" if `problem` has said it all.
    effect: str | None = None
    # Of a rule's hits with equal keys, only the first in the file is reported.
    once_for: Hashable = None

    @property
    def description(self) -> str:
        effect = self.outcome.value if self.effect is None else self.effect
        return f"{self.problem}, so {effect}" if effect else self.problem
