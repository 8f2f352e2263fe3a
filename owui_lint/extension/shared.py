"""The variables that all requests share: attributes of objects that are built once, and globals."""

import ast
from collections.abc import Iterator
from functools import cached_property

from ..python.containers import ADDERS
from ..python.objects import Instance, OwnClass
from ..python.places import Key, Step, VariableKey, item_access, place_of
from ..python.scopes import Class, Routine, Scope, text_of
from .base import Extension, cached
from .reach import at_load, in_use

# The module or the class that a shared variable belongs to, then the steps from there.
Path = tuple[Scope | Step, ...]

_MAX_ALIASES = 5
_MUTATORS = (*ADDERS, "extend", "update", "pop", "remove", "discard", "clear")


class SharedVariables:
    def __init__(self, ext: Extension) -> None:
        self._ext = ext
        self._index = ext.index
        self._built_once: dict[Class, bool] = {ext.cls: True}

    @cached_property
    def stores(self) -> dict[ast.expr, Path]:
        """What requests assign: each target, and the first argument of each `setattr`."""
        index = self._index
        targets: list[ast.expr] = [node for name in index.stored_attributes for node in index.stores(name)]
        targets += [node for node in index.all(ast.Subscript) if type(node.ctx) is ast.Store]
        for name in {name for statement in index.all(ast.Global) for name in statement.names}:
            targets += [node for node in index.module.bindings.get(name, ()) if isinstance(node, ast.Name)]
        running = in_use(self._ext) if targets or index.reads("setattr") else {}
        found = {node: self._stored_path(node) for node in targets if index.scope_of(node) in running}
        for call in index.calls("setattr"):
            if len(call.args) == 3 and index.scope_of(call) in running:
                found[call.args[0]] = self._set_by_name(call)
        return {node: path for node, path in found.items() if len(path) > 1}

    def _stored_path(self, target: ast.expr) -> Path:
        is_global = isinstance(target, ast.Name)
        return (
            (self._index.module, getattr(target, "id", "")) if is_global else self._path(target, _MAX_ALIASES)
        )

    def _set_by_name(self, call: ast.Call) -> Path:
        owner, name = self._path(call.args[0], _MAX_ALIASES), text_of(call.args[1])
        return (*owner, name) if owner and name else owner

    def assigned(self, store: ast.expr) -> ast.expr:
        """The expression from which `origins` finds what a store is given."""
        parent = self._index.parents[store]
        return parent.args[2] if isinstance(parent, ast.Call) else store

    @cached_property
    def mutations(self) -> dict[ast.expr, Path]:
        """The containers that requests change by a method such as `append`."""
        calls = [
            call for call in self._index.calls(*_MUTATORS) if self._index.scope_of(call) in in_use(self._ext)
        ]
        owners = [call.func.value for call in calls if isinstance(call.func, ast.Attribute)]
        return {owner: path for owner in owners if len(path := self._path(owner, _MAX_ALIASES)) > 1}

    def mentions(self, owner: Scope, name: str) -> Iterator[tuple[ast.expr, Path]]:
        """Each use of one variable, with the attributes and items that are taken from it there."""
        is_global = owner is self._index.module
        nodes = self._index.uses(name, owner) if is_global else self._index.attributes.get(name, ())
        for node in nodes:
            whole = self._outermost(node)
            path = self._path(whole, 0)
            if path[:2] == (owner, name):
                yield whole, path

    def _outermost(self, node: ast.expr) -> ast.expr:
        while True:
            parent = self._index.parents[node]
            call = self._index.call_of(parent) if isinstance(parent, ast.Attribute) else None
            further = call or parent
            is_step = isinstance(further, ast.Attribute) or (item_access(further) or [None])[0] is node
            if not (is_step and isinstance(further, ast.expr) and place_of(further)):
                return node
            node = further

    def _path(self, node: ast.expr, aliases: int) -> Path:
        """Empty if it is not shared. After `d = self.data`, `d["key"]` is shared only if `aliases` allows."""
        found = place_of(node)
        if not found:
            return self._with_computed_key(node, aliases)
        root, (name, *steps) = found
        if owner := self._shared_owner(root):
            return (owner, *steps)
        bindings = self._index.bindings(root)
        if bindings and self._index.owner(root.id, self._index.scope_of(root)) is self._index.module:
            return () if isinstance(bindings[0], ast.alias) else (self._index.module, name, *steps)
        aliased = self._index.assigned(bindings[0]) if len(bindings) == 1 and aliases else None
        start = self._path(aliased, aliases - 1) if aliased else ()
        return (*start, *steps) if start else ()

    def _with_computed_key(self, node: ast.expr, aliases: int) -> Path:
        start = self._path(node.value, aliases) if isinstance(node, ast.Subscript) else ()
        return (*start, VariableKey("")) if start else ()

    def _shared_owner(self, root: ast.Name) -> Class | None:
        """The class, if a name is one of the file's, or the `self` of one that is built only once."""
        value = self._ext.values.of(root).only
        if isinstance(value, OwnClass):
            return value.cls
        if isinstance(value, Instance) and self._is_built_once(value.cls) and self.is_receiver(root):
            return value.cls
        return None

    def is_receiver(self, node: ast.expr) -> bool:
        """Whether an expression is the `self` of some method, and not an object that is made on the spot."""
        sources = self._ext.origins.of(node)
        return bool(sources) and all(map(self._is_self_parameter, sources))

    def _is_self_parameter(self, node: ast.AST) -> bool:
        method = self._index.scope_of(node)
        return isinstance(method, Routine) and any(p.node is node for p in method.parameters[:1])

    def _is_built_once(self, cls: Class) -> bool:
        if cls not in self._built_once:
            ext = self._ext
            references = [*ext.calls.references(cls), *_cls_names(ext, cls)]
            places = [self._index.scope_of(node) for node in references if self._index.call_of(node)]
            is_at_load = all(scope in at_load(ext) and scope not in in_use(ext) for scope in places)
            self._built_once[cls] = bool(places) and is_at_load and ext.classes.is_plain(cls)
        return self._built_once[cls]


def _cls_names(ext: Extension, cls: Class) -> list[ast.Name]:
    return [node for method in ext.classes.methods(cls) for node in method.reads.get("cls", ())]


def overlap(first: Path, second: Path) -> bool:
    """Whether two paths may lead to the same value, or one to a part of the other's."""
    return all(map(_may_be_same_step, first, second))


def _may_be_same_step(first: Scope | Step, second: Scope | Step) -> bool:
    is_computed = isinstance(first, VariableKey) or isinstance(second, VariableKey)
    return first == second or (is_computed and all(isinstance(s, Key | VariableKey) for s in (first, second)))


@cached
def shared_variables(ext: Extension) -> SharedVariables:
    return SharedVariables(ext)
