"""The variables that all requests share: attributes of objects that are built once, and globals."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...python.evaluation.containers import Display
from ...python.evaluation.objects import Instance
from ...python.order.places import Key, Step, VariableKey, item_access, literal_key, place_of
from ...python.scopes import Class, Routine, Scope, text_of
from ..base import Extension, cached
from ..reach import in_use

# The module, class or function that a shared variable belongs to, then the steps from there.
Path = tuple[Scope | Step, ...]

_MAX_ALIASES = 5
_ADD = ("append", "add", "insert", "extend", "update")
_OTHERWISE_CHANGE = ("pop", "remove", "discard", "clear", "setdefault")
_GROW_OR_TRIM = (ast.BinOp, ast.Subscript, ast.List, ast.ListComp, ast.SetComp, ast.DictComp)


class Change(NamedTuple):
    node: ast.expr  # the target, or the object that a call changes
    path: Path
    value: ast.expr | None  # where to look for what it is given
    is_addition: bool = False  # whether it builds on what the variable held, as `+=` and `append` do

    @property
    def is_keyed(self) -> bool:
        return any(isinstance(step, VariableKey) for step in self.path)


class SharedVariables:
    def __init__(self, ext: Extension) -> None:
        self._ext = ext
        self._index = ext.index
        self._built_once: dict[Class, bool] = {ext.cls: True}
        self._objects: dict[ast.arg, Path] = {}
        self._containers: dict[tuple[ast.arg, int], Path] = {}

    @cached_property
    def changes(self) -> list[Change]:
        """What requests do to shared variables."""
        found = [*self._assignments(), *self._set_by_name(), *self._mutations()]
        shared = [change for change in found if len(change.path) > 1 and not self._has_setter(change.path)]
        return [change for change in shared if self._index.scope_of(change.node) in in_use(self._ext)]

    def _assignments(self) -> Iterator[Change]:
        index = self._index
        attributes = [node for name in index.stored_attributes for node in index.stores(name)]
        # A constructor sets up an object that no other request has yet.
        targets: list[ast.expr] = [node for node in attributes if index.scope_of(node).name != "__init__"]
        targets += [node for node in index.all(ast.Subscript) if type(node.ctx) is ast.Store]
        for name in {name for statement in index.all(ast.Global) for name in statement.names}:
            targets += [node for node in index.module.bindings.get(name, ()) if isinstance(node, ast.Name)]
        for target in targets:
            if path := self.path_of(target):
                yield Change(target, path, target, self._builds_on_itself(target, path))

    def _builds_on_itself(self, target: ast.expr, path: Path) -> bool:
        if isinstance(self._index.parents[target], ast.AugAssign):
            return True
        value = self._index.assigned(target)
        if not isinstance(value, _GROW_OR_TRIM):
            return False
        parts = [
            part for part in ast.walk(value) if type(part) is type(target) and isinstance(part, ast.expr)
        ]
        return any(self.path_of(part) == path for part in parts)

    def _set_by_name(self) -> Iterator[Change]:
        for call in self._index.calls("setattr"):
            if len(call.args) == 3 and (owner := self.path_of(call.args[0])):
                name = text_of(call.args[1])
                yield Change(call.args[0], (*owner, name) if name else owner, call.args[2])

    def _mutations(self) -> Iterator[Change]:
        for name in (*_ADD, *_OTHERWISE_CHANGE):
            for method in self._index.attributes.get(name, ()):
                call = self._index.call_of(method)
                if call and (path := self.path_of(method.value)):
                    yield from _changes_by(call, method, path)

    def _has_setter(self, path: Path) -> bool:
        """What a property does with a value is written in its own code."""
        owner, name = path[:2]
        members = self._ext.classes.member(owner, str(name)) if isinstance(owner, Class) else ()
        return len(path) == 2 and any(isinstance(member, ast.FunctionDef) for member in members)

    def mentions(self, variable: Path) -> Iterator[tuple[ast.expr, Path]]:
        """Each use of one variable, with the attributes and items that are taken from it there."""
        owner, name = variable[0], str(variable[1])
        assert isinstance(owner, Scope)
        nodes = (
            self._index.attributes.get(name, ())
            if isinstance(owner, Class)
            else self._index.uses(name, owner)
        )
        for node in nodes:
            whole = self._outermost(node)
            path = self.path_of(whole)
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

    def path_of(self, node: ast.expr, aliases: int = _MAX_ALIASES) -> Path:
        """Empty if it is not shared. `aliases` is how many assignments such as `d = self.data` to follow."""
        if isinstance(node, ast.NamedExpr):
            return self.path_of(node.value, aliases)
        found = place_of(node)
        if not found and isinstance(node, ast.Attribute) and isinstance(node.value, ast.NamedExpr):
            start = self.path_of(node.value, aliases)
            return (*start, node.attr) if start else ()
        if not found:
            start = self.path_of(node.value, aliases) if isinstance(node, ast.Subscript) else ()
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
            if self._has_container_default(bindings[0]):
                return (index.scope_of(bindings[0]), root.id)
            if may_be_an_object or self._is_self(bindings[0]):
                return self._passed_object(bindings[0])
            return self._passed_container(bindings[0], aliases - 1) if aliases else ()
        aliased = index.assigned(bindings[0])
        return self.path_of(aliased, aliases - 1) if aliased and aliases else ()

    def _has_container_default(self, parameter: ast.arg) -> bool:
        """Whether every call gets the one dict or list that is its default."""
        function = self._index.scope_of(parameter)
        if not isinstance(function, Routine) or self._ext.host.calls(function):
            return False
        default = getattr(function.parameter(parameter.arg), "default", None)
        if not isinstance(default, ast.Dict | ast.List | ast.Set):
            return False
        return all(parameter.arg not in site.binding.given for site in self._ext.reach.sites_of(function))

    def _passed_container(self, parameter: ast.arg, aliases: int) -> Path:
        """The shared dict or list that a helper is handed."""
        function = self._index.scope_of(parameter)
        if not isinstance(function, Routine) or not self._ext.values.bound(parameter).each(Display):
            return ()
        if (parameter, aliases) not in self._containers:
            given = [site.binding.given.get(parameter.arg) for site in self._ext.reach.sites_of(function)]
            paths = (self.path_of(argument, aliases) for argument in given if argument)
            self._containers[parameter, aliases] = next(filter(None, paths), ())
        return self._containers[parameter, aliases]

    def _passed_object(self, parameter: ast.arg) -> Path:
        if parameter not in self._objects:
            cls = self._class_of(parameter)
            self._objects[parameter] = (cls,) if cls else ()
        return self._objects[parameter]

    def _class_of(self, parameter: ast.arg) -> Class | None:
        """The class, if a parameter is one of the file's, or the instance of one that is built only once."""
        method = self._index.scope_of(parameter)
        if self._is_self(parameter) and isinstance(method, Routine) and isinstance(method.parent, Class):
            if method.parent in self._ext.classes.lineage(self._ext.cls):
                return self._ext.cls
            is_shared = "classmethod" in method.decorator_names or self._is_built_once(method.parent)
            return method.parent if is_shared else None
        match self._ext.values.bound(parameter).only:
            case Instance(cls=cls) if self._is_built_once(cls) and self.is_receiver(parameter):
                return cls
        return None

    def is_receiver(self, node: ast.AST) -> bool:
        """Whether it is the `self` of some method, and not an object that is made on the spot."""
        if self._is_self(node):
            return True
        way_back = self._ext.origins.ingredients(node, lambda part: False)
        is_copied = any(isinstance(place, ast.Call) for place in way_back)
        return not is_copied and any(map(self._is_self, way_back))

    def _is_self(self, node: ast.AST) -> bool:
        method = self._index.scope_of(node)
        return (
            isinstance(method, Routine)
            and method.is_bound
            and any(p.node is node for p in method.parameters[:1])
        )

    def _is_built_once(self, cls: Class) -> bool:
        if cls not in self._built_once:
            made = [*self._index.calls(cls.name), *_calls_of_cls(self._ext, cls)]
            places = {self._index.scope_of(call) for call in made}
            is_at_load = places <= {self._index.module, self._ext.cls, self._ext.method("__init__")}
            is_alone = self._ext.classes.is_plain(cls) and not self._ext.classes.subclasses(cls)
            self._built_once[cls] = bool(places) and is_at_load and is_alone
        return self._built_once[cls]


def _changes_by(call: ast.Call, method: ast.Attribute, path: Path) -> Iterator[Change]:
    given = call.args[-1] if call.args and method.attr in _ADD else None
    if method.attr == "update" and isinstance(given, ast.Dict):
        for key, value in zip(given.keys, given.values, strict=True):
            step = literal_key(key) if key else None
            yield Change(method.value, (*path, step or VariableKey("")), value)
    else:
        yield Change(method.value, path, given, is_addition=True)


def _calls_of_cls(ext: Extension, cls: Class) -> list[ast.Call]:
    names = [node for method in ext.classes.methods(cls) for node in method.reads.get("cls", ())]
    return [call for node in names if (call := ext.index.call_of(node))]


def overlap(first: Path, second: Path) -> bool:
    """Whether two paths may lead to the same value, or one to a part of the other's."""
    return all(map(_may_be_same_step, first, second))


def _may_be_same_step(first: Scope | Step, second: Scope | Step) -> bool:
    is_computed = isinstance(first, VariableKey) or isinstance(second, VariableKey)
    return first == second or (is_computed and all(isinstance(s, Key | VariableKey) for s in (first, second)))


@cached
def shared_variables(ext: Extension) -> SharedVariables:
    return SharedVariables(ext)
