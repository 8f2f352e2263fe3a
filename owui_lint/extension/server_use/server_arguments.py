"""Whether the arguments of a call suit the server's function or model."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...python.arguments import Binding, bind
from ...python.evaluation.value import NONE, UNKNOWN, Builtin, Coroutine, Union, Value
from ...server import api, parameters, signatures
from ...server.versions import Version
from ..base import Extension
from .internals import ServerCall, other_callees
from .server_values import ServerObject

USER_MODEL = f"{api.PACKAGE}.models.users.UserModel"

# pydantic refuses these for a field of that type, even in its lax mode.
_NEVER_CONVERTED: dict[str, tuple[type, ...]] = {
    "str": (int, float, bool, dict, list, tuple),
    "dict": (str, int, float, bool, list, tuple),
    "list": (str, int, float, bool, dict),
    **dict.fromkeys(("int", "float", "bool"), (dict, list, tuple)),
    "None": (str, int, float, bool, dict, list, tuple),
}


class WrongType(NamedTuple):
    argument: ast.expr
    parameter: str
    given: str  # such as "a dict"
    need: str  # such as "reads '.id' of it"


def _keywords(ext: Extension, call: ServerCall) -> list[ast.keyword]:
    """With `**options` spelt out, where the file shows what it holds."""
    found = []
    for given in call.site.keywords:
        written = None if given.arg else ext.containers.written_dict(given.value)
        found += [given] if written is None else [ast.keyword(name, value) for name, value in written.items()]
    return found


def binding(ext: Extension, call: ServerCall, release: Version) -> Binding | None:
    """None if the callee's parameters are not known."""
    symbol = api.lookup(call.callee.path, release)
    if symbol.kind not in api.CALLABLE or symbol.entry.signature is None or other_callees(ext, call):
        return None
    return bind(signatures.slots(symbol.entry.signature), call.site.args, _keywords(ext, call))


def markers_left(ext: Extension, call: ServerCall) -> dict[str, parameters.Marker]:
    """The parameters of a route that keep a default which only FastAPI can fill."""
    bound, symbol = binding(ext, call, ext.server), call.callee.symbol
    if not bound or bound.may_fill_more or not bound.fits:
        return {}
    omitted = [name for name in signatures.parameter_names(symbol.entry.signature) if name not in bound.given]
    return {
        name: marker for name in omitted if (marker := parameters.harmful_marker(symbol, name, ext.server))
    }


def demanded(ext: Extension, call: ServerCall) -> Iterator[tuple[str, ast.expr, parameters.Demands]]:
    """Each argument, with its parameter and what the function does with that."""
    bound = binding(ext, call, ext.server)
    for name, argument in bound.given.items() if bound and bound.fits else ():
        yield name, argument, parameters.demands(call.callee.symbol, name, ext.server)


def wrong_types(ext: Extension, call: ServerCall) -> Iterator[WrongType]:
    for name, argument, demands in demanded(ext, call):
        if demands == parameters.Demands():
            continue
        values = ext.values.of(argument).without_none
        needs = {_unmet_need(ext, value, demands) for value in values}
        if needs and None not in needs:
            yield WrongType(argument, name, _described(values), min(map(str, needs)))


def _described(values: Union) -> str:
    """By type alone: what the server hands to hooks describes itself at more length."""
    kinds = {(Builtin(value.kind) if value.kind else value).describe() for value in values}
    return " or ".join(sorted(kinds))


def _unmet_need(ext: Extension, value: Value, demands: parameters.Demands) -> str | None:
    if value is UNKNOWN or isinstance(value, Coroutine):  # A missing `await` is another mistake.
        return None
    lacking = [name for name in demands.attributes if _lacks(ext, value, name)]
    # An object of a class may well have all that the function reads on the path that it takes.
    if lacking and (value.kind or len(lacking) == len(demands.attributes)):
        return f"reads '.{lacking[0]}' of it"
    if demands.is_subscripted and _refuses_keys(ext, value):
        return "reads it by key"
    elements = value.element(ext.program) if demands.has_subscripted_elements and value.kind is list else ()
    if elements and all(_refuses_keys(ext, element) for element in elements):
        return "reads each element by key"
    return None


def _lacks(ext: Extension, value: Value, name: str) -> bool:
    if isinstance(value, ServerObject):
        return value.member(name).symbol.kind == api.MISSING and value.symbol.kind == "instance"
    return value.has(name, ext.program) is False


def _refuses_keys(ext: Extension, value: Value) -> bool:
    return value.has("__getitem__", ext.program) is False


def has_faulty_arguments(ext: Extension, call: ServerCall) -> bool:
    return bool(markers_left(ext, call) or any(wrong_types(ext, call)))


def is_table_row(ext: Extension, node: ast.AST) -> bool:
    """Whether a node builds an object of one of the server's table classes."""
    callee = ext.values.of(node.func).only if isinstance(node, ast.Call) else None
    return isinstance(callee, ServerObject) and callee.is_table_class


class Form(NamedTuple):
    """A call that builds one of the server's models."""

    fields: dict[str, api.Symbol]
    keywords: Sequence[ast.keyword]
    extra: str

    @property
    def missing(self) -> list[str]:
        given = {keyword.arg for keyword in self.keywords}
        required = [name for name, field in self.fields.items() if field.entry.is_required]
        return [] if None in given else [name for name in required if name not in given]

    @property
    def unknown(self) -> list[ast.keyword]:
        return [keyword for keyword in self.keywords if keyword.arg and keyword.arg not in self.fields]


def form(ext: Extension, call: ServerCall) -> Form | None:
    """None if the model rewrites its input, so that its fields say too little."""
    model = call.callee
    if (
        not model.is_model_class
        or other_callees(ext, call)
        or api.exists(f"{model.path}.__init__", ext.server)
    ):
        return None
    extra = api.extra(model.symbol, ext.server)
    return (
        None
        if extra == "convert"
        else Form(api.fields(model.symbol, ext.server), _keywords(ext, call), extra)
    )


def refused_values(ext: Extension, built: Form) -> Iterator[tuple[ast.keyword, str, str]]:
    """Each argument that its field refuses, with what it is and the field's type."""
    for keyword in built.keywords:
        field = built.fields.get(keyword.arg or "")
        names = [each.name for each in api.types_of(field, ext.server)] if field else []
        values = ext.values.of(keyword.value) if names and set(names) <= _NEVER_CONVERTED.keys() else Union()
        if values and all(_is_refused(value, name) for value in values for name in names):
            yield keyword, _described(values), " | ".join(sorted(names, key="None".__eq__))


def _is_refused(value: Value, field_type: str) -> bool:
    return field_type != "None" if value == NONE else value.kind in _NEVER_CONVERTED[field_type]
