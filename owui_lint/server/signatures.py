"""Signatures as entries write them: `a,b=,*,c`."""

from typing import NamedTuple


class Slot(NamedTuple):
    name: str
    kind: str  # "plain", "*", "keyword-only" or "**"
    is_required: bool


def slots(signature: str | None) -> list[Slot]:
    found = []
    kind = "plain"
    for part in signature.split(",") if signature else []:
        if not part.startswith("*"):
            found.append(Slot(part.rstrip("="), kind, not part.endswith("=")))
            continue
        kind = "keyword-only"
        if part != "*":
            found.append(Slot(part, part.removesuffix("args"), False))
    return found


def parameter_names(signature: str | None) -> list[str]:
    return [slot.name for slot in slots(signature) if slot.name.isidentifier()]


def positional_names(signature: str | None) -> list[str]:
    return [slot.name for slot in slots(signature) if slot.kind == "plain"]


def show(signature: str) -> str:
    return f"({signature.replace('=', '=...').replace(',', ', ')})"
