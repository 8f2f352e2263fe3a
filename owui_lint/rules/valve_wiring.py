"""OWU601, OWU603 and OWU607 to OWU609: what the server needs in order to hand an extension its valves."""

import ast

from ..extension.base import Extension
from ..extension.constants import NotConstant, constant_of
from ..extension.reach import at_load, may_run
from ..extension.settings.models import ModelField
from ..extension.settings.stale_valves import in_requests
from ..extension.settings.valve_uses import may_be_read, own_user_valves, user_valve_lookups
from ..extension.settings.valves import (
    NAMES,
    PRIORITY,
    ValveModel,
    built_instead,
    constructions,
    misnamed,
    misplaced,
    valve_models,
)
from ..findings import Hit, Outcome
from ..plans import valves as plans
from ..python.evaluation.value import UNKNOWN
from ..python.source import is_same_code
from .base import ERROR, Hits, listed, quoted, rule


@rule("OWU601", ERROR)
def valves_never_assigned(ext: Extension) -> Hits:
    '''`Valves` is declared, but the instance has no `valves`.

    The server applies saved values only to an instance that already has the attribute. The form still
    saves, so nothing looks wrong. Any `valves` will do: a class attribute, a base class's, even `None`.

    Fix: adds `self.valves = self.Valves()`. Safe if `Valves()` can be built with no values and no code of its
    own, and the class neither replaces `self.Valves` nor keeps its valves under another name; no fix
    otherwise. Unsafe if the code tests whether it has `valves`, and so works without them today.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
                zone: str = "UTC"

    +       def __init__(self):
    +           self.valves = self.Valves()
    +
            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    model = valve_models(ext).get("Valves")
    if not model or not model.fields or ext.is_opaque or ext.has("valves"):
        return
    if any(UNKNOWN in ext.values.of(store.value) for store in ext.index.stores("valves")):
        return
    # The server takes a filter's priority from the saved values, and needs no attribute for that.
    if ext.kind == "Filter" and model.names == {PRIORITY} and not ext.index.attributes.get("valves"):
        return
    remedy = "add 'self.valves = self.Valves()' to __init__"
    if built_instead(ext, model):
        remedy = "keep them in 'self.valves = self.Valves()' in __init__, and read them from there"
    yield Hit(
        model.cls.node,
        f"{ext.kind} declares Valves but never has self.valves",
        Outcome.SETTING_LOST,
        remedy,
        plans.assign_valves(ext, model),
        effect="saved settings are not applied",
    )


@rule("OWU603", ERROR)
def valves_arguments_discarded(ext: Extension) -> Hits:
    '''Values that `__init__` passes to `Valves(...)` are thrown away.

    Before each chat the server builds a new `Valves` from the saved values and the class's defaults. A
    valve that nothing reads is not reported.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
    -           zone: str = "UTC"
    +           zone: str = "CET"

            def __init__(self):
    -           self.valves = self.Valves(zone="CET")
    +           self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    model = valve_models(ext).get("Valves")
    if not model:
        return
    for call in constructions(ext, model):
        scope = ext.index.scope_of(call)
        if not call.keywords or scope not in at_load(ext) or scope in in_requests(ext):
            continue
        if not any(call in ext.origins.of(store) for store in ext.members.stores(ext.cls, "valves")):
            continue
        if lost := _discarded(ext, model, call):
            yield Hit(
                call.func,
                "the server rebuilds the valves before each chat",
                Outcome.SETTING_LOST,
                f"make it the default of {quoted(next(iter(lost)))} in the class, and pass nothing here"
                if len(lost) == 1
                else "make each the default of its field in the class, and pass nothing here",
                effect=f"the value given here for {listed(lost)} is discarded",
            )


def _discarded(ext: Extension, model: ValveModel, call: ast.Call) -> dict[str, ast.expr]:
    """The arguments that differ from their fields' defaults, for valves that something reads."""
    arguments = {given.arg: given.value for given in call.keywords if given.arg}
    for given in call.keywords:
        if not given.arg:
            arguments |= ext.containers.written_dict(given.value) or {}
    return {
        field.name: arguments[field.name]
        for field in model.fields
        if field.name in arguments
        and _differs(ext, field, arguments[field.name])
        and may_be_read(ext, model, field.name)
    }


def _differs(ext: Extension, field: ModelField, value: ast.expr) -> bool:
    """A default from a factory cannot be compared, and so may be the same."""
    if field.default is None or is_same_code(field.default, value):
        return False
    try:
        return bool(constant_of(ext, field.default) != constant_of(ext, value))
    except NotConstant:
        return True


@rule("OWU607", ERROR)
def no_user_valves(ext: Extension) -> Hits:
    '''The code reads `__user__["valves"]`, but the class has no `UserValves`.

    The server adds that key only if the class exists.

    Example:
    +   from pydantic import BaseModel
    +
        class Tools:
    +       class UserValves(BaseModel):
    +           zone: str = "UTC"
    +
            async def now(self, __user__: dict = None) -> str:
                """Tell the time."""
                return f"noon in {__user__['valves'].zone}"
    '''
    if ext.has("UserValves") or ext.is_opaque or misplaced(ext, "UserValves"):
        return
    subscripts = [node for node in user_valve_lookups(ext) if isinstance(node, ast.Subscript)]
    if not subscripts or own_user_valves(ext):
        return
    for node in subscripts:
        if may_run(ext, node) and not _expects_no_key(ext, node):
            yield Hit(
                node,
                f"{ext.kind} has no UserValves",
                Outcome.RAISES,
                f"declare 'class UserValves(BaseModel):' in {ext.kind}, or read self.valves",
                effect="__user__ has no 'valves' key and this raises",
                once_for=ext.cls,
            )


def _expects_no_key(ext: Extension, lookup: ast.expr) -> bool:
    def is_behind_test(place: ast.AST) -> bool:
        return any(_asks_for_key(ext, guard.test) for guard in ext.guards.at(place))

    return ext.guards.expects(lookup, "KeyError") or ext.calls.holds_for_every_call(lookup, is_behind_test)


def _asks_for_key(ext: Extension, test: ast.expr) -> bool:
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In | ast.NotIn):
        return ext.containers.key(test.left) == "valves"
    return not set(user_valve_lookups(ext)).isdisjoint(ext.origins.ingredients(test))


@rule("OWU608", ERROR)
def misplaced_valves(ext: Extension) -> Hits:
    '''`Valves` or `UserValves` is not an attribute of the entry class.

    The server looks for it on the instance. At module level it gets no form, and cannot be set. Nor does a
    model that `self.valves` is built from under any other name.

    Example:
        from pydantic import BaseModel

        class Valves(BaseModel):
            zone: str = "UTC"

        class Tools:
    +       Valves = Valves
    +
            def __init__(self):
                self.valves = Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for name in NAMES:
        if cls := misplaced(ext, name):
            yield Hit(
                cls.node,
                f"the server looks for {name} on the {ext.kind} instance",
                Outcome.SETTING_LOST,
                f"move it into the body of {ext.cls.name}",
                effect="this one has no form and cannot be set",
            )
    if cls := misnamed(ext):
        is_inner = cls.parent is ext.cls
        yield Hit(
            cls.node,
            f"self.valves is built from {quoted(cls.name)}, but the server looks only for the name 'Valves'",
            Outcome.SETTING_LOST,
            "rename the class to 'Valves'"
            if is_inner
            else f"add 'Valves = {cls.name}' to the body of {ext.cls.name}",
            effect="it has no form and cannot be set",
        )


@rule("OWU609", ERROR)
def read_only_valves(ext: Extension) -> Hits:
    '''`valves` is a property with no setter.

    The server assigns to it before each chat.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
                zone: str = "UTC"

    -       @property
    -       def valves(self):
    -           return self.Valves()
    +       def __init__(self):
    +           self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    method = ext.method("valves")
    if method and method.decorator_names == ["property"] and ext.has("Valves") and not ext.has("__setattr__"):
        yield Hit(
            method.node,
            "the server assigns to 'valves' before each chat, and this property has no setter",
            Outcome.EVERY_CHAT_FAILS,
            "replace it with 'self.valves = self.Valves()' in __init__",
        )
