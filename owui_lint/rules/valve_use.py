"""OWU602 and OWU604 to OWU606: how the code gets at its valves."""

import ast

from ..extension.base import Extension
from ..extension.settings import stale_valves
from ..extension.settings.valve_uses import (
    DICT_METHODS,
    ValveUse,
    all_lack,
    attribute_asked_for,
    is_unexpected,
    unusual_uses,
)
from ..extension.settings.valves import valve_models
from ..findings import Hit, Outcome
from ..plans import valves as plans
from ..python.following.uses import How
from .base import ERROR, Hits, listed, nearest, outcome_of_error, quoted, rule


@rule("OWU602", ERROR)
def valves_read_too_early(ext: Extension) -> Hits:
    '''A value is taken from the valves once, before the admin's settings arrive.

    `__init__` sees only the defaults. The server replaces `self.valves` later, before each chat. A value
    copied there, a helper that was given the object, and a `cached_property` all keep what they had. A
    copy that is only a fallback, or that each request brings up to date, is fine.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
                zone: str = "UTC"

            def __init__(self):
                self.valves = self.Valves()
    -           self._zone = self.valves.zone

            async def now(self) -> str:
                """Tell the time."""
    -           return f"noon in {self._zone}"
    +           return f"noon in {self.valves.zone}"
    '''
    model = valve_models(ext).get("Valves")
    if not model or not ext.has("valves"):
        return
    stores = stale_valves.stale_copies(ext, model)
    names = listed(map(ext.source.segment, stores))
    for store in stores:
        yield Hit(
            store,
            f"__init__ builds {names} from the valves before saved settings are applied",
            Outcome.SETTING_LOST,
            "make pipes a method"
            if store.attr == "pipes"
            else "build it from self.valves in each call instead",
            effect="the defaults stay",
            once_for=ext.cls,
        )
    for method in stale_valves.cached_readers(ext, model):
        problem = f"the cached property {quoted(method.name)} reads the valves once"
        yield Hit(
            method.node, problem, Outcome.SETTING_LOST, "use @property", effect="it misses saved settings"
        )


@rule("OWU604", ERROR)
def undeclared_valve(ext: Extension) -> Hits:
    '''The code reads a valve that is not declared.

    The object has only the fields of its class, so this raises AttributeError.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
                zone: str = "UTC"

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
    -           return f"noon in {self.valves.zones}"
    +           return f"noon in {self.valves.zone}"
    '''
    for found in unusual_uses(ext):
        name, site = attribute_asked_for(ext, found.use), found.use.site
        has_default = isinstance(site, ast.Call) and len(site.args) > 2
        if not name or has_default or name in DICT_METHODS or not all_lack(ext, found, name):
            continue
        if not is_unexpected(ext, found, "AttributeError"):
            continue
        yield Hit(
            ext.source.name_span(site),
            f"{found.role} has no field {quoted(name)}",
            outcome_of_error(ext, site),
            _declare(ext, found, name),
            once_for=(found.role, name),
        )


def _declare(ext: Extension, found: ValveUse, name: str) -> str:
    for other in valve_models(ext).values():
        if name in other.names:
            source = "self.valves" if other.role == "Valves" else '__user__["valves"]'
            return f"it is a field of {other.role}, so read it from {source}"
    if meant := nearest(name, found.models[0].names, 0.85):
        return f"did you mean {quoted(meant)}?"
    return f"declare it in {found.role}, with a type and a default"


@rule("OWU605", ERROR)
def valves_used_as_dict(ext: Extension) -> Hits:
    '''Valves are used like a dict, but they are an object.

    `[...]`, `.get()` and `**` raise, for `self.valves` and `__user__["valves"]` alike. `"name" in valves`
    is always false. `dict(...)` converts.

    Fix: reads the attribute. Safe if the key is a declared field, the object is never a filled dict, and
    nothing catches the error, so that every such call failed. Unsafe where a handler has been hiding the
    error, and for an assignment. No fix for any other key, or where a default is computed.

    Example:
        from pydantic import BaseModel

        class Tools:
            class UserValves(BaseModel):
                zone: str = "UTC"

            async def now(self, __user__: dict = None) -> str:
                """Tell the time."""
    -           return "noon in " + __user__["valves"]["zone"]
    +           return "noon in " + __user__["valves"].zone
    '''
    for found in unusual_uses(ext):
        operation = _dict_operation(found)
        if not operation:
            continue
        method, shown = operation
        if not _is_no_mapping(ext, found, method) or not is_unexpected(
            ext, found, "AttributeError", "TypeError"
        ):
            continue
        use = found.use
        problem = f"{found.role} is an object, not a dict"
        if method == "__contains__":
            remedy = "test the attribute itself, or convert the object with dict(...)"
            yield Hit(use.site, problem, Outcome.SETTING_LOST, remedy, effect="'in' is never true")
            continue
        access = use.node if use.how is How.SPREAD else ext.index.call_of(use.site) or use.site
        yield Hit(
            access,
            problem,
            outcome_of_error(ext, access),
            "read its attributes, as in valves.name, or convert it with dict(...)",
            plans.use_attribute(ext, access, found),
            effect=f"{shown} raises",
        )


def _is_no_mapping(ext: Extension, found: ValveUse, method: str) -> bool:
    return all(model.is_model and not ext.classes.declares(model.cls, method) for model in found.models)


def _dict_operation(found: ValveUse) -> tuple[str, str] | None:
    """The method that a use needs, and how the use is written."""
    how, node, site, _ = found.use
    match site:
        case ast.Subscript() if how is How.ITEM:
            return "__getitem__", "[...]"
        case ast.Attribute(attr=method) if method in DICT_METHODS:
            return method, f".{method}()"
        case ast.keyword() | ast.Dict() if how is How.SPREAD:
            return "keys", "**"
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if site.comparators[0] is node:
            return "__contains__", "in"
    return None


@rule("OWU606", ERROR)
def stale_user_valves(ext: Extension) -> Hits:
    '''User valves are read from `self`, where they never change.

    A user's settings arrive only as `__user__["valves"]`. An object built in `__init__` keeps the defaults.

    Example:
        from pydantic import BaseModel

        class Tools:
            class UserValves(BaseModel):
                zone: str = "UTC"

    -       def __init__(self):
    -           self.user_valves = self.UserValves()
    -
    -       async def now(self) -> str:
    +       async def now(self, __user__: dict = None) -> str:
                """Tell the time."""
    -           return f"noon in {self.user_valves.zone}"
    +           return f"noon in {__user__['valves'].zone}"
    '''
    for store, use in stale_valves.stale_user_reads(ext):
        yield Hit(
            use.node,
            f"the server never updates {quoted(ext.source.segment(store))}",
            Outcome.SETTING_LOST,
            'give the tool or hook a __user__ parameter, and read __user__["valves"]',
            effect="each user's settings are ignored",
            once_for=store.attr,
        )
