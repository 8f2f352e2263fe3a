"""What a rule is, and what it reports."""

import ast
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ..extension.base import KINDS, Extension
from ..extension.reach import stops_the_save
from ..findings import Hit, Outcome
from ..python.source import BOM
from ..server.loader import ENTRY_CLASSES

ERROR = "error"
WARNING = "warning"
CONVENTION = "convention"
SEVERITIES = (ERROR, WARNING, CONVENTION)

OPT_IN = "OWU9"


Hits = Iterator[Hit]
Check = Callable[[Extension], Hits]


class Rule(NamedTuple):
    """The check's docstring is the rule's documentation: a summary, prose, and an example as a diff."""

    code: str
    severity: str
    check: Check
    kinds: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.check.__name__.replace("_", "-")

    @property
    def is_opt_in(self) -> bool:
        return self.code.startswith(OPT_IN)

    @property
    def summary(self) -> str:
        return self._parts()[0]

    @property
    def explanation(self) -> str:
        return self._parts()[1]

    @property
    def example(self) -> str:
        """Lines marked `-` are only in the faulty file, and lines marked `+` only in the corrected one."""
        return "\n".join((line[:1] + line[4:]).rstrip() for line in self._parts()[2].split("\n"))

    @property
    def has_fix(self) -> bool:
        return "\nFix: " in self.explanation

    @property
    def faulty(self) -> str:
        return self._example_without("+")

    @property
    def corrected(self) -> str:
        return self._example_without("-")

    def _parts(self) -> tuple[str, str, str]:
        prose, _, example = inspect.cleandoc(self.check.__doc__ or "").partition("\n\nExample:\n")
        summary, _, explanation = prose.partition("\n\n")
        return summary, explanation, example

    def _example_without(self, mark: str) -> str:
        lines = [line[1:] for line in self.example.split("\n") if not line.startswith(mark)]
        return "\n".join(lines).replace("<BOM>", BOM).lstrip("\n") + "\n"


REGISTRY: dict[str, Rule] = {}


def rule(code: str, severity: str, *kinds: str) -> Callable[[Check], Check]:
    """Register a check for the given kinds of extension; for all five if none is named."""

    if not re.fullmatch(r"OWU[0-9]{3}", code) or code in REGISTRY:
        raise ValueError(f"{code!r} is not a free rule code")
    if severity not in SEVERITIES:
        raise ValueError(f"{code}: {severity!r} is not a severity")
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"{code}: {min(unknown)!r} is not a kind of extension")

    def register(check: Check) -> Check:
        REGISTRY[code] = Rule(code, severity, check, kinds or ENTRY_CLASSES)
        return check

    return register


def quoted(text: str) -> str:
    """The author's text, cut to a length that suits a one-line message."""
    return f"'{text}'" if len(text) <= 70 else f"'{text[:67]}...'"


def listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    shown = ", ".join(map(quoted, unique[:4]))
    return f"{shown} and {len(unique) - 4} more" if len(unique) > 4 else shown


def nearest(name: str, choices: Collection[str], cutoff: float = 0.75) -> str | None:
    """The name that was probably meant. Among very many, comparing costs more than the hint is worth."""
    if len(choices) > 300:
        return None
    by_core = {choice.strip("_").lower(): choice for choice in sorted(choices)}
    matches = get_close_matches(name[:100].strip("_").lower(), by_core, 1, cutoff)
    return by_core[matches[0]] if matches else None


def outcome_of_error(ext: Extension, node: ast.AST) -> Outcome:
    """What follows when a node raises, so that each claim about the save is made on the same evidence."""
    return Outcome.SAVE_FAILS if stops_the_save(ext, node) else Outcome.RAISES
