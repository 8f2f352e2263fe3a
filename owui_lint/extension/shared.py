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
        self._objects: dict[ast.arg, Path] = {}

    @cached_property
    def stores(self) -> dict[ast.expr, Path]:
        """What requests assign: each target, and the first argument of each `setattr`."""
        index = self._index
        targets: list[ast.expr] = [node for name in index.stored_attributes for node in index.stores(name)]
        targets += [node for node in index.all(ast.Subscript) if type(node.ctx) is ast.Store]
        for name in {name for statement in index.all(ast.Global) for name in statement.names}:
            targets += [node for node in index.module.bindings.get(name, ()) if isinstance(node, ast.Name)]
        found = {node: self._stored_path(node) for node in targets if self._is_in_a_method(node)}
        found |= {call.args[0]: self._set_by_name(call) for call in index.calls("setattr") if call.args[2:]}
        return self._by_requests(found)

    def _is_in_a_method(self, node: ast.AST) -> bool:
        """Most stores are in a constructor, which sets up an object that no other request has yet."""
        scope = self._index.scope_of(node)
        is_on_new_object = scope.name == "__init__" and isinstance(node, ast.Attribute)
        return isinstance(scope, Routine) and not is_on_new_object

    def _by_requests(self, paths: dict[ast.expr, Path]) -> dict[ast.expr, Path]:
        shared = {node: path for node, path in paths.items() if len(path) > 1}
        return {
            node: path for node, path in shared.items() if self._index.scope_of(node) in in_use(self._ext)
        }

    def _stored_path(self, target: ast.expr) -> Path:
        is_global = isinstance(target, ast.Name)
        return (self._index.module, getattr(target, "id", "")) if is_global else self._path(target)

    def _set_by_name(self, call: ast.Call) -> Path:
        owner, name = self._path(call.args[0]), text_of(call.args[1])
        return (*owner, name) if owner and name else owner

    def assigned(self, store: ast.expr) -> ast.expr:
        """The expression from which `origins` finds what a store is given."""
        parent = self._index.parents[store]
        return parent.args[2] if isinstance(parent, ast.Call) else store

    @cached_property
    def mutations(self) -> dict[ast.expr, Path]:
        """The containers that requests change by a method such as `append`."""
        methods = [call.func for call in self._index.calls(*_MUTATORS)]
        owners = [method.value for method in methods if isinstance(method, ast.Attribute)]
        return self._by_requests({owner: self._path(owner) for owner in owners})

    def mentions(self, variable: Path) -> Iterator[tuple[ast.expr, Path]]:
        """Each use of one variable, with the attributes and items that are taken from it there."""
        name, is_global = str(variable[1]), variable[0] is self._index.module
        nodes = (
            self._index.uses(name, self._index.module) if is_global else self._index.attributes.get(name, ())
        )
        for node in nodes:
            whole = self._outermost(node)
            path = self._path(whole)
            if path[:2] == variable:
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

    def _path(self, node: ast.expr, aliases: int = _MAX_ALIASES) -> Path:
        """Empty if it is not shared. `aliases` is how many assignments such as `d = self.data` to follow."""
        found = place_of(node)
        if not found:
            start = self._path(node.value, aliases) if isinstance(node, ast.Subscript) else ()
            return (*start, VariableKey("")) if start else ()
        root, (_, *steps) = found
        is_attribute = bool(steps) and isinstance(steps[0], str)
        start = self._start(root, aliases, is_attribute)
        return (*start, *steps) if start else ()

    def _start(self, root: ast.Name, aliases: int, may_be_an_object: bool) -> Path:
        index = self._index
        bindings = index.bindings(root)
        if not bindings or isinstance(bindings[0], ast.alias):
            return ()
        if isinstance(cls := index.scopes.get(bindings[0]), Class):
            return (cls,)
        if index.owner(root.id, index.scope_of(root)) is index.module and not index.comprehension_of(root):
            return (index.module, root.id)
        if len(bindings) > 1:
            return ()
        if isinstance(bindings[0], ast.arg):
            return self._passed_object(bindings[0]) if may_be_an_object or self._is_self(bindings[0]) else ()
        aliased = index.assigned(bindings[0])
        return self._path(aliased, aliases - 1) if aliased and aliases else ()

    def _passed_object(self, parameter: ast.arg) -> Path:
        if parameter not in self._objects:
            match self._ext.values.bound(parameter).only:
                case OwnClass(cls=cls):
                    self._objects[parameter] = (cls,)
                case Instance(cls=cls) if self._is_built_once(cls) and self.is_receiver(parameter):
                    self._objects[parameter] = (cls,)
                case _:
                    self._objects[parameter] = ()
        return self._objects[parameter]

    def is_receiver(self, node: ast.AST) -> bool:
        """Whether it is the `self` of some method, and not an object that is made on the spot."""
        sources = [node] if self._is_self(node) else self._ext.origins.of(node)
        return bool(sources) and all(map(self._is_self, sources))

    def _is_self(self, node: ast.AST) -> bool:
        method = self._index.scope_of(node)
        return (
            isinstance(method, Routine)
            and method.is_bound
            and any(p.node is node for p in method.parameters[:1])
        )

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
