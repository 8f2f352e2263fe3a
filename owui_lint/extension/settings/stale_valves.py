"""What `__init__` keeps of the valves, which the server replaces later."""

import ast
from collections.abc import Callable, Iterator

from ...python.evaluation.objects import Instance
from ...python.following.uses import How, Use
from ...python.reach import spread
from ...python.scopes import Class, Function, Scope, text_of
from ...python.source import start_of
from ..base import Extension, cached
from ..reach import at_load, entry_points, run_by
from .valve_uses import attribute_asked_for, models_held, user_valve_lookups
from .valves import ValveModel, built_for_other_uses, constructions, valve_models

# Whether an expression is where the current settings come from.
IsFresh = Callable[[ast.AST], bool]

_MAX_HELPER_DEPTH = 4
_TAKE_A_DEFAULT = ("getattr", "get")


@cached
def in_requests(ext: Extension) -> dict[Scope, Scope]:
    """What may run during a request on the server's own instance, whose `__init__` has run by then."""
    is_called_again = any(ext.is_self(node.value) for node in ext.index.attributes.get("__init__", ()))
    done = None if is_called_again else ext.method("__init__")

    def neighbours(scope: Scope) -> Iterator[Scope]:
        return (function for function in ext.reach.named_in(scope) if function is not done)

    return spread(entry_points(ext), neighbours)


@cached
def _kept(ext: Extension) -> list[ast.Attribute]:
    """The `self.name = ...` in `__init__`, and in the methods that it calls."""
    methods = {method for method in ext.classes.methods(ext.cls) if method in at_load(ext)}
    stores = [store for name in ext.index.stored_attributes for store in ext.index.stores(name)]
    found = [store for store in stores if store.attr != "valves" and ext.index.scope_of(store) in methods]
    return sorted((store for store in found if ext.is_self(store.value)), key=start_of)


def stale_copies(ext: Extension, model: ValveModel) -> list[ast.Attribute]:
    """The attributes that are built from the admin's valves at load, and that requests rely on."""
    init = ext.method("__init__")
    if not init or ext.index.stored_attributes == ["valves"]:
        return []
    readers = {ext.index.scope_of(node) for node in _early_reads(ext, model)}
    if readers.isdisjoint(run_by(ext, init)):
        return []
    return [store for store in _kept(ext) if _is_stale(ext, model, ext.cls, store, 0)]


def _early_reads(ext: Extension, model: ValveModel) -> Iterator[ast.expr]:
    """What may hand valves to another attribute than `self.valves`."""
    index = ext.index
    yield from (node for node in index.attributes.get("valves", ()) if isinstance(node.ctx, ast.Load))
    yield from built_for_other_uses(ext, model)


def _is_stale(ext: Extension, model: ValveModel, cls: Class, store: ast.Attribute, depth: int) -> bool:
    if not _depends_on_valves(ext, model, store) or _is_assigned_again(ext, cls, store.attr):
        return False
    if cls is ext.cls and _is_read_by_server(ext, store.attr):
        return True
    reads = _reads_in_requests(ext, cls, store.attr)
    held = ext.values.bound(store).only
    if reads and isinstance(held, Instance) and ext.classes.is_plain(held.cls) and depth < _MAX_HELPER_DEPTH:
        inner = _stored_by_init(ext, held.cls)
        return any(_is_stale(ext, model, held.cls, other, depth + 1) for other in inner)

    def is_fresh(node: ast.AST) -> bool:
        is_own_valves = isinstance(node, ast.Attribute) and node.attr == "valves" and ext.is_self(node.value)
        return is_own_valves and ext.index.scope_of(node) in in_requests(ext)

    if any(_is_refreshed(ext, read, is_fresh) for read in reads):
        return False
    return any(_is_relied_on(ext, use, is_fresh) for read in reads for use in ext.graph.uses(read))


def _is_read_by_server(ext: Extension, name: str) -> bool:
    """A pipe's list of models, and the prefix of their names."""
    return ext.kind == "Pipe" and name in ("pipes", "name") and ext.has("pipes")


def _depends_on_valves(ext: Extension, model: ValveModel, store: ast.Attribute) -> bool:
    """By its value, or by the test that decides whether it is assigned."""
    tests = [parent.test for _, parent in ext.index.ancestors(store) if isinstance(parent, ast.If)]
    return any(_is_computed_from(ext, model, node) for node in (store, *tests))


def _is_computed_from(ext: Extension, model: ValveModel, node: ast.AST) -> bool:
    expressions = [part for part in _ingredients(ext, node) if isinstance(part, ast.expr)]
    return any(Instance(model.cls) in ext.values.of(part) for part in expressions)


def _ingredients(ext: Extension, node: ast.AST) -> list[ast.AST]:
    """What a value is computed from. For a valve that is the object which holds it, too."""
    parts = ext.origins.ingredients(node)
    owners = [
        part.value for part in parts if isinstance(part, ast.Attribute) and models_held(ext, part.value)
    ]
    return [*parts, *(source for owner in owners for source in _same_objects(ext, owner))]


def _stored_by_init(ext: Extension, cls: Class) -> list[ast.Attribute]:
    stores = [store for name in ext.index.stored_attributes for store in ext.index.stores(name)]
    own = [store for store in stores if ext.index.scope_of(store).parent in ext.classes.lineage(cls)]
    return [store for store in own if ext.index.scope_of(store) in at_load(ext)]


def _is_assigned_again(ext: Extension, cls: Class, name: str) -> bool:
    """A helper's `__init__` may run in requests too, but then for other objects."""
    if ext.members.is_set_by_name(cls, name):
        return True
    scopes = [ext.index.scope_of(store) for store in ext.members.stores(cls, name)]
    later = [scope for scope in scopes if cls is ext.cls or scope.name != "__init__"]
    return any(scope in in_requests(ext) for scope in later)


def _reads_in_requests(ext: Extension, cls: Class, name: str) -> list[ast.Attribute]:
    return [
        node
        for node in ext.index.attributes[name]
        if isinstance(node.ctx, ast.Load)
        and ext.index.scope_of(node) in in_requests(ext)
        and ext.index.scope_of(node).name != "__init__"
        and Instance(cls) in ext.values.of(node.value)
    ]


def _comes_from(ext: Extension, node: ast.AST, is_fresh: IsFresh) -> bool:
    return any(map(is_fresh, _ingredients(ext, node)))


def _is_refreshed(ext: Extension, read: ast.expr, is_fresh: IsFresh) -> bool:
    """Whether a request writes into the kept object, or calls it only to hand it a current setting."""
    for use in ext.graph.trail([read], lambda node: isinstance(node, ast.Attribute | ast.Subscript)):
        site = use.site
        if use.how in (How.ATTRIBUTE, How.ITEM) and isinstance(getattr(site, "ctx", None), ast.Store):
            return True
        if use.how is How.ARGUMENT and isinstance(site, ast.Call):
            if ext.values.path(site.func) == "builtins.setattr":
                return True
        if use.how is How.CALLED and isinstance(site, ast.Call) and _is_dropped(ext, site):
            arguments = [*site.args, *(given.value for given in site.keywords)]
            if any(_comes_from(ext, argument, is_fresh) for argument in arguments):
                return True
    return False


def _is_dropped(ext: Extension, call: ast.Call) -> bool:
    return isinstance(ext.index.parents[call], ast.Expr)


def _is_relied_on(ext: Extension, use: Use, is_fresh: IsFresh) -> bool:
    """Whether the kept value is more than a fallback for the current one, or a thing to compare it with."""
    if any(map(is_fresh, _same_objects(ext, use.node))):
        return False
    for child, parent in ext.index.ancestors(use.node):
        if not isinstance(parent, ast.expr):
            break
        if any(_comes_from(ext, other, is_fresh) for other in _alternatives(child, parent)):
            return False
        if isinstance(parent, ast.UnaryOp | ast.Compare):
            break  # From here on it is a test's result, and no longer the value.
    return True


def _same_objects(ext: Extension, node: ast.AST) -> list[ast.AST]:
    """The places from which a place may have its value unchanged."""
    return ext.origins.ingredients(node, goes_into=lambda place: False)


def _alternatives(child: ast.AST, parent: ast.expr) -> list[ast.expr]:
    """What an expression stands in for, or is compared with, in the one around it."""
    choices: list[ast.expr] = []
    match parent:
        case ast.BoolOp(op=ast.Or()):
            choices = parent.values
        case ast.IfExp():
            choices = [parent.body, parent.orelse]
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()]):
            choices = [parent.left, *parent.comparators]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _TAKE_A_DEFAULT:
            choices = [parent.func, *parent.args] if child in parent.args[1:] else []
    return [choice for choice in choices if choice is not child] if child in choices else []


def cached_readers(ext: Extension, model: ValveModel) -> Iterator[Function]:
    """The cached properties that read the valves, and that nothing resets."""
    for method in ext.classes.methods(ext.cls):
        if "cached_property" not in method.decorator_names or _is_reset(ext, method.name):
            continue
        is_read = bool(ext.index.attributes.get(method.name))
        if is_read and any(_is_computed_from(ext, model, result) for result in method.results):
            yield method


def _is_reset(ext: Extension, name: str) -> bool:
    is_replaced = any(not isinstance(node.ctx, ast.Load) for node in ext.index.attributes.get(name, ()))
    is_deleted = any(name in map(text_of, call.args) for call in ext.index.calls("delattr", "pop"))
    return is_replaced or is_deleted or ext.dynamic_stores


def stale_user_reads(ext: Extension) -> Iterator[tuple[ast.Attribute, Use]]:
    """Each read of a field from a `UserValves` object that `__init__` has built, with its attribute."""
    model = valve_models(ext).get("UserValves")
    init = ext.method("__init__")
    if not model or not init:
        return
    if not any(ext.index.scope_of(call) in run_by(ext, init) for call in constructions(ext, model)):
        return
    lookups = {*user_valve_lookups(ext), *ext.index.calls("get_user_valves_by_id_and_user_id")}
    for store in _kept(ext):
        if ext.values.bound(store).only != Instance(model.cls):
            continue
        reads = _reads_in_requests(ext, ext.cls, store.attr)
        if _is_assigned_again(ext, ext.cls, store.attr):
            continue
        if any(_is_refreshed(ext, read, lookups.__contains__) for read in reads):
            continue
        for use in {use for read in reads for use in ext.graph.uses(read)}:
            is_field = not use.is_nested and attribute_asked_for(ext, use) in model.names
            if is_field and not _is_fallback_for_user(ext, use, lookups):
                yield store, use


def _is_fallback_for_user(ext: Extension, use: Use, lookups: set[ast.expr]) -> bool:
    """Whether the function has the user's own valves at hand too: it looks them up, or has tested them."""
    scope = ext.index.scope_of(use.node)
    if any(ext.index.scope_of(lookup) is scope for lookup in lookups):
        return True
    if any(_comes_from(ext, guard.test, lookups.__contains__) for guard in ext.guards.at(use.node)):
        return True
    return not _is_relied_on(ext, use, lookups.__contains__)
