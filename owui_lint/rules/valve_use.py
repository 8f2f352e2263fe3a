"""OWU601 to OWU609: how the code gets at its valves."""

import ast
from collections.abc import Iterator

from ..analysis import flow
from ..analysis.calls import at_load, called_from, calls_to, in_use
from ..analysis.values import Instance
from ..extension.base import Extension, cached
from ..extension.valves import ValveModel, user_valve_lookups, valve_models, valve_objects
from ..findings import OldHit
from ..plans import valves as plans
from ..python.scopes import Function, Scope, last_name
from ..python.source import start_of
from .base import ERROR, Hits, listed, nearest, quoted, rule

_DICT_METHODS = ("get", "items", "keys", "values")
_MODEL_MEMBERS = ("dict", "json", "copy", "schema", "schema_json", "construct", "validate", "parse_obj")


@cached
def _in_init(ext: Extension) -> list[Function]:
    """`__init__` and the methods that only it calls."""
    reached = called_from(ext, filter(None, [ext.method("__init__")]))
    return [s for s in reached if isinstance(s, Function) and s in at_load(ext) and s not in in_use(ext)]


def _kept_at_load(ext: Extension) -> Iterator[tuple[ast.Attribute, ast.expr]]:
    """Each `self.name = value` at load that requests read and never assign again."""
    index, scopes = ext.index, {*_in_init(ext)}
    for name in index.stored_attributes if scopes else ():
        stores = ext.old_values.instance_stores(ext.cls, name)
        if name != "valves" and stores and all(index.scope_of(store) in scopes for store in stores):
            reads = [
                node
                for node in index.attributes[name]
                if isinstance(node.ctx, ast.Load) and ext.is_self(node.value)
            ]
            if any(index.scope_of(node) in in_use(ext) for node in reads):
                yield from ((store, value) for store in stores if (value := index.assigned(store)))


@cached
def _valve_holders(ext: Extension) -> set[ast.AST]:
    """The expressions at load whose value depends on the admin's valves."""
    index, scopes = ext.index, {*_in_init(ext)}
    pending: list[ast.AST] = [
        n for n, m in valve_objects(ext) if m.role == "Valves" and index.scope_of(n) in scopes
    ]
    found = set(pending)
    for node in pending:
        parent = index.parents[node]
        onward: list[ast.AST] = (
            [parent] if isinstance(parent, ast.expr | ast.keyword | ast.comprehension) else []
        )
        scope = index.scope_of(node)
        if isinstance(parent, ast.Return):
            onward += [edge.call for edge in calls_to(ext)[scope]]
        for target in getattr(parent, "targets", ()):
            onward += scope.reads.get(target.id, ()) if isinstance(target, ast.Name) else ()
        onward = [node for node in onward if node not in found and not isinstance(node, ast.Lambda)]
        found.update(onward)
        pending += onward
    return found


@rule("OWU602", ERROR)
def valves_read_too_early(ext: Extension) -> Hits:
    '''A value is taken from the valves once, before the admin's settings arrive.

    `__init__` sees only the defaults. The server replaces `self.valves` later, before each chat. A value
    copied there, a helper that was given the object, and a `cached_property` all keep what they had.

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
    if "Valves" not in valve_models(ext) or not ext.has("valves"):
        return
    holders = _valve_holders(ext)
    stale = [
        store for store, value in _kept_at_load(ext) if value in holders and not _is_refreshed(ext, store)
    ]
    if stale:
        stale.sort(key=start_of)
        message = (
            f"__init__ builds {listed(map(ext.source.segment, stale))} from "
            "the valves before saved settings are applied"
        )
        yield OldHit(stale[0], f"{message}, so the defaults stay; read self.valves in each call")
    for scope in dict.fromkeys(
        ext.index.scope_of(node) for node, model in valve_objects(ext) if model.role == "Valves"
    ):
        if (
            isinstance(scope, Function)
            and "cached_property" in scope.decorator_names
            and scope.parent is ext.cls
        ):
            if len(ext.index.attributes.get(scope.name, ())) and not _is_reset(ext, scope.name):
                message = (
                    f"the cached property {quoted(scope.name)} reads the valves once, "
                    "so it misses saved settings"
                )
                yield OldHit(scope.node, f"{message}; use a plain property")


def _is_reset(ext: Extension, name: str) -> bool:
    is_replaced = any(not isinstance(node.ctx, ast.Load) for node in ext.index.attributes[name])
    return is_replaced or ext.mentions_text(name)


def _is_refreshed(ext: Extension, store: ast.Attribute) -> bool:
    """Whether requests hand the current valves to the kept object, or compare it with them."""
    index = ext.index
    current = _statements_with_valves(ext)
    for use in index.attributes[store.attr]:
        if index.scope_of(use) in in_use(ext):
            for _, parent in index.ancestors(use):
                is_updated = isinstance(parent, ast.Attribute | ast.Subscript) and isinstance(
                    parent.ctx, ast.Store
                )
                is_setter = isinstance(parent, ast.Call) and last_name(parent).startswith(
                    ("set", "update", "config", "sync")
                )
                if is_updated or (
                    (is_setter or isinstance(parent, ast.Compare)) and index.statement(use) in current
                ):
                    return True
    return False


@cached
def _statements_with_valves(ext: Extension) -> set[ast.stmt]:
    return {ext.index.statement(node) for node, _ in valve_objects(ext)}


def _accesses(ext: Extension) -> Iterator[tuple[ast.expr, ast.AST, ValveModel]]:
    """Each valves object that running code uses, with the node that uses it."""
    for node, model in valve_objects(ext):
        if model.is_model and (
            ext.index.scope_of(node) in in_use(ext) or ext.index.scope_of(node) in at_load(ext)
        ):
            yield node, ext.index.parents[node], model


def _declares(ext: Extension, model: ValveModel, name: str) -> bool:
    return any(
        name in cls.bindings or "__getattr__" in cls.bindings for cls in ext.old_values.lineage(model.cls)
    )


def _is_guarded(ext: Extension, node: ast.expr, *errors: str) -> bool:
    return flow.is_type_checked(ext.old_values, node) or bool(flow.enclosing_try(ext.index, node, *errors))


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
    reported = set()
    for node, access, model in _accesses(ext):
        if not isinstance(access, ast.Attribute) or _declares(ext, model, access.attr):
            continue
        name = access.attr
        if (
            name.startswith(("_", "model_"))
            or name in (*_DICT_METHODS, *_MODEL_MEMBERS)
            or model.settings.may_set("extra")
        ):
            continue
        if (model.role, name) not in reported and not _is_guarded(ext, node, "AttributeError"):
            reported.add((model.role, name))
            meant = nearest(name, model.names, 0.85)
            remedy = f"did you mean {quoted(meant)}?" if meant else "declare it"
            yield OldHit(
                ext.source.name_span(access),
                f"{model.role} has no field {quoted(name)}, so this line raises; {remedy}",
            )


@rule("OWU605", ERROR)
def valves_used_as_dict(ext: Extension) -> Hits:
    '''Valves are used like a dict, but they are an object.

    `[...]`, `.get()` and `**` raise, for `self.valves` and `__user__["valves"]` alike. `dict(...)` converts.

    Fix: reads the attribute. Safe. No fix unless the key is a declared field.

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
    for node, access, model in _accesses(ext):
        match access:
            case ast.Subscript(value=owner) if owner is node:
                method, how = "__getitem__", "[...]"
            case ast.Attribute(attr=method) if method in _DICT_METHODS:
                how, access = f".{method}()", ext.index.call_of(access) or access
            case ast.keyword(arg=None):
                method, how = "keys", "**"
            case ast.Dict(keys=keys, values=items) if node in items and keys[items.index(node)] is None:
                method, how = "keys", "**"
            case _:
                continue
        if not _declares(ext, model, method) and not _is_guarded(ext, node, "AttributeError", "TypeError"):
            message = (
                f"{model.role} is an object, not a dict, so {how} raises; use attributes, "
                "or convert it with dict(...)"
            )
            yield OldHit(node if how == "**" else access, message, plans.use_attribute(ext, access, model))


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
    model = valve_models(ext).get("UserValves")
    if not model or ext.dynamic_stores:
        return
    # Where the code also looks the user's valves up, the object on self may be only the fallback.
    is_looked_up = ext.mentions_text("valves") or bool(ext.index.calls("get_user_valves_by_id_and_user_id"))
    for store, value in _kept_at_load(ext):
        if ext.old_values.of(value) == Instance(model.cls):
            uses = [
                node for node in ext.index.attributes[store.attr] if ext.index.scope_of(node) in in_use(ext)
            ]
            reads = [node for node in uses if isinstance(ext.index.parents[node], ast.Attribute)]
            if any(isinstance(getattr(ext.index.parents[node], "ctx", None), ast.Store) for node in reads):
                continue
            if reads and not (is_looked_up and (len(reads) < len(uses) or _are_fallbacks(ext, reads))):
                message = (
                    f"the server never updates {quoted(ext.source.segment(store))}, "
                    "so each user's settings are ignored"
                )
                yield OldHit(min(reads, key=start_of), f"{message}; read __user__['valves']")


def _are_fallbacks(ext: Extension, reads: list[ast.Attribute]) -> bool:
    index = ext.index
    looking: set[Scope] = {index.scope_of(node) for node in user_valve_lookups(ext)}
    return not looking or all(
        index.scope_of(node) in looking
        or isinstance(index.parents[index.parents[node]], ast.BoolOp | ast.IfExp | ast.Call)
        for node in reads
    )
