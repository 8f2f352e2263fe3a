"""OWU506 to OWU508: what is inside the dicts that the server passes."""

import ast

from ..extension.base import Extension
from ..extension.handed import occasions
from ..extension.handed.absent_keys import AbsentKey, absent_keys
from ..extension.handed.lookups import Access, arguments
from ..extension.handed.serialised import Serialised, serialised
from ..findings import Hit, Outcome
from ..plans import keys
from ..python.source import end_of, start_of
from ..server import hooks, versions
from ..server.forms import Kind, Occasion
from ..server.shapes import HINTS
from .base import ERROR, WARNING, Hits, listed, quoted, rule

_EFFECTS = {
    Access.DEMANDS: "this raises KeyError",
    Access.ASKS: "the default always wins",
    Access.TESTS: "the test never finds it",
    Access.SETS: "nothing reads what is put there",
}


@rule("OWU506", ERROR)
def key_never_there(ext: Extension) -> Hits:
    """A key is looked for in one of the server's dicts, which never has it.

    `__user__` has a fixed set of keys. Other filters may add their own to `body`, a message and
    `__metadata__`, so there only three kinds are reported: a misspelling, a key that the server keeps
    elsewhere, and one that the target release does not have. `body` differs by hook: a pipe's and an outlet's
    have no `metadata`. A key that the file sets itself, or for which it has another source, is left alone.
    A key counts as misspelt only if its value is used as that of the real one could be.

    Fix: corrects the spelling, or reads the key from where it is, and declares `__metadata__` if need be.
    Unsafe, as the code starts to get a value. No fix where a helper has no access to the right dict.

    Example:
        class Pipe:
            async def pipe(self, body: dict):
    -           return f"{len(body['message'])} so far"
    +           return f"{len(body['messages'])} so far"
    """
    for absent in absent_keys(ext):
        lookup = absent.lookup
        yield Hit(
            lookup.node,
            f"{absent.shape.name} has no key {quoted(lookup.key)}{_release_note(absent)}",
            Outcome.RAISES if lookup.access is Access.DEMANDS else Outcome.WRONG_VALUE,
            _where_instead(absent),
            keys.read_elsewhere(ext, absent) if absent.place or absent.meant in absent.shape.fields else None,
            effect=_EFFECTS[lookup.access],
            once_for=(ext.index.scope_of(lookup.node), absent.shape.name, lookup.key),
        )


def _release_note(absent: AbsentKey) -> str:
    if absent.removed_in:
        return f" since {versions.show(absent.removed_in)}"
    return f" before {versions.show(absent.added_in)}" if absent.added_in else ""


def _where_instead(absent: AbsentKey) -> str:
    if absent.place:
        return f"read {keys.code_for(absent.place)}"
    if absent.meant in absent.shape.fields:
        return f"did you mean '{absent.meant}'?"
    if absent.lookup.key in HINTS:
        return HINTS[absent.lookup.key]
    sure = [key for key, field in absent.shape.fields.items() if not (field.missing_when or field.none_when)]
    return f"use one that it has, such as {listed(sure[:4])}, or get the value elsewhere"


@rule("OWU507", WARNING)
def not_always_there(ext: Extension) -> Hits:
    """An argument or a key is None or missing on some calls, and is used as if it were always there.

    A background task, such as a new title, calls a pipe with none of the chat's metadata. A plain API call
    has no session, and need not send `stream`. `files` is None with no attachment, even where `.get` is given
    a default. A model has `info` only once its settings have been saved. `request` gets `__features__` only
    until a tool has run. A test that tells such a call from others, as `if __task__:` does, silences this.

    Example:
        class Pipe:
            async def pipe(self, body: dict, __metadata__: dict = None):
    -           return f"{len(__metadata__.get('files', []))} files"
    +           return f"{len(__metadata__.get('files') or [])} files"
    """
    for hook, _, parameter, field in arguments(ext):
        if field.missing_when and parameter.is_required:
            problem = f"'{hook}' gets no '{parameter.name}' {field.missing_when[0].value}"
            remedy = f"write '{parameter.name}=None', and use it under 'if {parameter.name}:'"
            yield Hit(parameter.node, problem, Outcome.RAISES, remedy, effect="that call raises TypeError")
    nones = list(occasions.nones_used(ext))
    mended_with_none = {none.source for none in nones}
    for lookup, occasion in occasions.missing_keys(ext):
        if lookup.node in mended_with_none:
            continue
        yield Hit(
            lookup.node,
            f"{lookup.shapes[0].name} has no {quoted(lookup.key)} {occasion.value}",
            Outcome.RAISES,
            _unless_task(occasion, f"write .get('{lookup.key}') and handle None"),
            effect="this raises KeyError",
            once_for=(ext.index.scope_of(lookup.node), _cause(occasion, lookup.key)),
        )
    for source, name, occasion, use in nones:
        empty = occasions.empty_form(ext, source)
        yield Hit(
            use.node,
            f"{quoted(name)}{_read_on(source, use.node)} is None {occasion.value}",
            Outcome.RAISES,
            _unless_task(occasion, f"write '{_shown(source, name)} or {empty}'"),
            effect="this raises",
            once_for=(ext.index.scope_of(use.node), _cause(occasion, name)),
        )


def _cause(occasion: Occasion, key: str) -> object:
    """One test of `__task__` mends all that a task lacks."""
    return occasion if occasion is Occasion.TASK else key


def _unless_task(occasion: Occasion, remedy: str) -> str:
    return (
        f"{remedy}, or answer tasks first under 'if {hooks.TASK}:'" if occasion is Occasion.TASK else remedy
    )


def _read_on(source: ast.AST, node: ast.AST) -> str:
    is_apart = isinstance(source, ast.expr) and source.lineno != getattr(node, "lineno", 0)
    return f", read on line {getattr(source, 'lineno', 0)}," if is_apart else ""


def _shown(source: ast.AST, name: str) -> str:
    return name if isinstance(source, ast.arg) else f'.get("{name}")'


@rule("OWU508", ERROR)
def injected_not_json(ext: Extension) -> Hits:
    '''One of the server's dicts is turned into JSON, though it holds objects.

    `__user__` holds the `UserValves` object, and a `date` for anyone who has entered a date of birth.
    `__tools__`, and from the `request` hook on the metadata, hold the tools' functions. Copies, and dicts
    that contain one of them, are followed into `json.dumps`, the `json=` of an HTTP request, and events.

    Example:
        import json

        class Tools:
            async def profile(self, __user__: dict = None) -> str:
                """Show the user's profile."""
    -           return json.dumps(__user__)
    +           return json.dumps({key: __user__[key] for key in ("id", "name")})
    '''
    for found in serialised(ext):
        held, when = _held(ext, found)
        path = "".join(f"['{key}']" for key in found.obstacle.keys if key != "callable")
        yield Hit(
            found.node,
            f"{found.name}{path} holds {held}, which is not JSON",
            Outcome.RAISES,
            "send only the keys that you need, or use json.dumps(..., default=str)",
            effect=f"{_line_or_this(found.node, found.call)} raises TypeError{when}",
            once_for=found.call,
        )


def _line_or_this(node: ast.AST, call: ast.Call) -> str:
    is_inside = call.lineno <= start_of(node)[0] <= end_of(call)[0]
    return "this" if is_inside else f"line {call.lineno}"


def _held(ext: Extension, found: Serialised) -> tuple[str, str]:
    match found.obstacle.kind:
        case Kind.USER_VALVES:
            return "a UserValves object", "" if ext.has(
                "UserValves"
            ) else " once another filter has UserValves"
        case Kind.DATE:
            return "a date", " for a user who has entered one"
        case Kind.FUNCTION:
            return "each tool's function", " in a chat with tools"
    return "a pydantic model", " for a model with saved settings"
