"""Where the specs that a server has stored differ from those that it would build today."""

from typing import Any, NamedTuple

from ..extension.base import Extension
from ..server import tools
from ..server.schemas import Schema
from .specs import specs_of


class Drift(NamedTuple):
    withdrawn: list[str]  # tools that only the stored specs have
    added: list[str]  # tools that they lack
    changed: dict[str, list[str]]  # by tool, the parameters that they tell of wrongly


def drift(ext: Extension, stored_specs: list[Schema]) -> Drift:
    specs, doubts = specs_of(ext)
    current = {spec["name"]: spec for spec in specs}
    stored = {spec["name"]: spec for spec in stored_specs}
    # Where anything is in doubt, only a name that the server hides is sure to be gone.
    withdrawn = [
        name for name in stored if name not in current and not (doubts and tools.is_offered(name, ext.server))
    ]
    if any(doubt["tool"] is None for doubt in doubts):
        return Drift(withdrawn, [], {})
    changed = {
        name: parameters
        for name, spec in current.items()
        if name in stored and (parameters := _changed_parameters(stored[name], spec))
    }
    return Drift(withdrawn, [name for name in current if name not in stored], changed)


class _Parameter(NamedTuple):
    is_required: bool
    type: object
    words: list[str]


def _changed_parameters(stored_spec: Schema, current_spec: Schema) -> list[str]:
    """A tool's own description is left out, since every chat reads it from the docstring."""
    stored, current = _parameters(stored_spec), _parameters(current_spec)
    return [name for name in current | stored if _differs(stored.get(name), current.get(name))]


def _differs(stored: _Parameter | None, current: _Parameter | None) -> bool:
    """Releases spell unions and missing types in several ways, which all tell the model the same."""
    if stored is None or current is None:
        return True
    if stored.type and current.type and stored.type != current.type:
        return True
    if current.words and stored.words != current.words:
        return True
    return stored.is_required != current.is_required


def _parameters(spec: Schema) -> dict[str, _Parameter]:
    schema = _part(spec, "parameters", dict)
    required = _part(schema, "required", list)
    found = {}
    for name, field in _part(schema, "properties", dict).items():
        # Each chat drops the injected names, and mends this spelling of early releases.
        if not name.startswith("__"):
            kind = _part(field, "type", str)
            words = _part(field, "description", str).split()
            found[name] = _Parameter(name in required, "string" if kind == "str" else kind, words)
    return found


def _part(owner: object, key: str, kind: type) -> Any:
    """An export can hold any JSON. What is missing or of another type counts as empty."""
    value = owner.get(key) if isinstance(owner, dict) else None
    return value if isinstance(value, kind) else kind()
