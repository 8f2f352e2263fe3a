"""What an expression stands for, followed through names, attributes, arguments and results.

The order of statements is ignored: a name stands for everything that is ever assigned to it. So `of`
answers only where all of these agree, and None means "not known".
"""

import ast
import builtins
import typing
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..python.imports import read_import
from ..python.index import Index
from ..python.scopes import Class, Function, Scope, is_none, last_name, text_of, unpacks
from ..python.source import start_of
from ..server import hooks, loader

PAYLOAD = "<payload>"


class Instance(NamedTuple):
    cls: Class


class Coroutine(NamedTuple):
    function: Function


class _Cycle:
    """Stands for a name while its own value is being worked out."""


# A string is a path from an import, a built-in or a server's argument: `requests.Session().get`,
# `builtins.len`, `__user__[id]`. An `ast` node is a literal, or another expression taken as it stands.
Value = str | Scope | Instance | Coroutine | ast.expr | _Cycle | None
Options = tuple[Value, ...]

UNKNOWN: Options = (None,)
MAX_DEPTH = 60
MAX_OPTIONS = 12

_SAME_ITEMS = ("builtins.reversed", "builtins.list", "copy.copy", "copy.deepcopy")
_CACHES = ("cache", "lru_cache", "property", "cached_property", "staticmethod", "classmethod")
_BARE_BASES = ("builtins.object", "abc.ABC")


class Values:
    def __init__(self, index: Index, entry: Class) -> None:
        self.index = index
        self.entry = entry
        self._known: dict[Hashable, Options] = {}
        self._lineages: dict[Class, tuple[list[Class], list[Value]]] = {}
        self._references: dict[str, dict[Value, list[ast.expr]]] = {}
        self._stores: dict[str, dict[Value, list[ast.Attribute]]] = {}
        self._depth = 0

    def of(self, node: ast.expr | None) -> Value:
        """The one value of an expression. A `None` placeholder beside it does not count."""
        return agreed(self.options(node)) if node else None

    def path(self, node: ast.expr | None) -> str:
        value = self.of(node)
        return value if type(value) is str else ""

    def options(self, node: ast.expr) -> Options:
        """Everything that an expression may stand for."""
        if known := self._known.get(node):
            return known
        if self._depth > MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        found = self._known[node] = self._evaluate(node)
        self._depth -= 1
        return found

    def _evaluate(self, node: ast.expr) -> Options:
        if type(node) is ast.Name:
            return self.named(node)
        if type(node) is ast.Attribute:
            return _merge([self.attribute(base, node.attr) for base in self._owners(node.value)])
        if type(node) is ast.Call:
            return _merge([self._result(callee, node) for callee in self._owners(node.func)])
        if type(node) is ast.Constant:
            return (node,)
        match node:
            case ast.Await():
                return _merge(map(self._awaited, self._owners(node.value)))
            case ast.Subscript(slice=ast.Slice()):
                return tuple(base if type(base) is str else None for base in self._owners(node.value))
            case ast.Subscript():
                return tuple(self._item(base, node.slice) for base in self._owners(node.value))
            case ast.IfExp():
                return _merge(map(self.options, _without_blanks([node.body, node.orelse])))
            case ast.BoolOp():
                return _merge(map(self.options, _without_blanks(node.values)))
            case ast.NamedExpr():
                return self.options(node.value)
        return (node,)

    def _owners(self, node: ast.expr) -> Options:
        options = self.options(node)
        return options if len(options) == 1 else tuple(o for o in options if not is_none(o)) or UNKNOWN

    def _once(self, key: Hashable, work: Callable[[], Iterable[Options]]) -> Options:
        if key not in self._known:
            cycle = _Cycle()
            self._known[key] = (cycle,)
            found = _merge(work())
            self._known[key] = (
                tuple(v for v in found if v is not cycle) if cycle in found else found
            ) or UNKNOWN
        return self._known[key]

    # Names

    def named(self, name: ast.Name, scope: Scope | None = None) -> Options:
        bindings = self.index.bindings(name, scope)
        if bindings:
            key = (bindings[0], len(bindings))
            return self._known.get(key) or self._once(key, lambda: map(self.bound, self.live(bindings)))
        return (self.implicit(name.id),)

    def implicit(self, name: str) -> str | None:
        """The path of a name that nothing in the file binds."""
        if "typing" in self.star_imports and name in typing.__all__:
            return f"typing.{name}"
        return f"builtins.{name}" if hasattr(builtins, name) else None

    @cached_property
    def star_imports(self) -> set[str]:
        stars = self.index.module.bindings.get("*", ())
        return {read_import(self.index, star).module for star in stars if isinstance(star, ast.alias)}

    def live(self, bindings: Sequence[ast.AST]) -> Sequence[ast.AST]:
        """An unconditional definition or import replaces the module's or class's earlier bindings."""
        if len(bindings) > 1:
            last = max(bindings, key=start_of)
            holder = self.index.parents.get(self.index.statement(last))
            if not isinstance(last, ast.Name | ast.arg) and isinstance(holder, ast.Module | ast.ClassDef):
                return [last]
        return bindings

    def bound(self, binding: ast.AST) -> Options:
        """What one definition, import, parameter or assignment target is given."""
        index = self.index
        if binding in index.scopes:
            return (index.scopes[binding],)
        if isinstance(binding, ast.alias):
            return (read_import(index, binding, lambda m: loader.rewrite(f"from {m}")[5:]).bound_path,)
        if isinstance(binding, ast.arg):
            function = index.scopes[index.parents[index.parents[binding]]]
            return self._parameter(function, binding) if isinstance(function, Function) else UNKNOWN
        if value := index.assigned(binding):
            return self.options(value)
        match parent := index.parents[binding]:
            case ast.AnnAssign():
                return UNKNOWN if isinstance(index.scope_of(parent), Class) else ()
            case ast.withitem(context_expr=value):
                return tuple(v if isinstance(v, str | Instance) else None for v in self.options(value))
            case ast.For(iter=value) | ast.comprehension(iter=value):
                return tuple(self._item(base, None) for base in self._owners(value))
        return UNKNOWN

    # Parameters

    def is_entry_point(self, function: Function) -> bool:
        """Whether the server itself calls the function."""
        if function.parent not in self.lineage(self.entry):
            return False
        if self.entry_kind == "Tools":
            return not function.name.startswith("_")
        return function.name in hooks.of_class(self.entry_kind)

    @cached_property
    def entry_kind(self) -> str:
        return entry_names(self.index).get(self.entry, "Tools")

    def _parameter(self, function: Function, arg: ast.arg) -> Options:
        parameter = function.parameter(arg.arg)
        if not parameter:
            assert isinstance(function.parent, Class)
            owner = self.entry if function.parent in self.lineage(self.entry) else function.parent
            is_class = "classmethod" in function.decorator_names or function.name == "__new__"
            return (owner if is_class else Instance(owner),)
        if arg.arg == "self" and function.parent is self.index.module:
            return (Instance(self.entry),)  # Attached to the class further down.
        if arg.arg in (hooks.EMITTER, hooks.EVENT_CALL):
            return (arg.arg,)
        if self.is_entry_point(function):
            if arg.arg in hooks.ALL_INJECTED:
                return (arg.arg,)
            is_payload = self.entry_kind != "Tools" and arg.arg == hooks.payload(function.name)
            return (PAYLOAD,) if is_payload else UNKNOWN
        if parameter.is_variadic:
            return UNKNOWN
        passed: list[Options] = []
        for reference in self.references(function):
            call = self.index.call_of(reference)
            given = call and not unpacks(call) and (function.argument(call, parameter) or parameter.default)
            passed.append(self.options(given) if given else UNKNOWN)
        found = _merge(passed)
        if arg.annotation and not any(found):
            declared = self.of(arg.annotation)
            if isinstance(declared, Class):
                return (Instance(declared),)
            if isinstance(declared, str) and not declared.startswith(("typing.", "builtins.")):
                return (f"{declared}()",)
        return found or UNKNOWN

    def references(self, function: Function) -> list[ast.expr]:
        """The expressions that name a function; for `__init__`, those that call its class."""
        if function.name == "__init__" and isinstance(function.parent, Class):
            return [node for node in self.references_to(function.parent) if self.index.call_of(node)]
        return self.references_to(function)

    def references_to(self, scope: Scope) -> list[ast.expr]:
        if scope.name not in self._references:
            groups: dict[Value, list[ast.expr]] = {}
            self._references[scope.name] = {}
            for node in self.index.mentions(scope.name):
                for value in self.options(node):
                    groups.setdefault(value, []).append(node)
            self._references[scope.name] = groups
        return self._references[scope.name].get(scope, [])

    # Classes

    def lineage(self, cls: Class) -> list[Class]:
        """The class and its bases in this file, nearest first."""
        return self._lineage(cls)[0]

    def foreign_bases(self, cls: Class) -> list[Value]:
        """The bases that are not in this file, and so may bring any member."""
        return self._lineage(cls)[1]

    def _lineage(self, cls: Class) -> tuple[list[Class], list[Value]]:
        if cls not in self._lineages:
            self._lineages[cls] = [cls], [None]
            local, foreign = [cls], list[Value]()
            self._depth += 1
            for node in cls.node.bases:
                base = self.of(node.value if isinstance(node, ast.Subscript) else node)
                if isinstance(base, Class) and self._depth <= MAX_DEPTH:
                    local += self._lineage(base)[0]
                    foreign += self._lineage(base)[1]
                elif base not in _BARE_BASES:
                    foreign.append(base)
            self._depth -= 1
            # A base that two classes share comes after both.
            local = [cls, *reversed(dict.fromkeys(base for base in reversed(local) if base is not cls))]
            self._lineages[cls] = local, list(dict.fromkeys(foreign))
        return self._lineages[cls]

    def methods(self, cls: Class) -> list[Function]:
        """The functions in the body of a class and of its bases in this file."""
        scopes = [scope for owner in self.lineage(cls) for scope in self.index.children(owner)]
        return [scope for scope in scopes if isinstance(scope, Function)]

    def class_member(self, cls: Class, name: str) -> Sequence[ast.AST]:
        """What binds a name on a class: its body, a base's, or a later `Class.name = ...`."""
        for owner in self.lineage(cls):
            attached = self._stored_on(owner, name)
            declared = [node for node in owner.bindings.get(name, ()) if self._makes_member(node)]
            if attached or declared:
                return [*self.live(declared), *attached]
        return ()

    def _makes_member(self, node: ast.AST) -> bool:
        """A bare annotation does not, nor a comprehension's variable."""
        parent = self.index.parents[node]
        if isinstance(parent, ast.Tuple):
            parent = self.index.parents[parent]
        return not isinstance(parent, ast.comprehension) and getattr(parent, "value", True) is not None

    def instance_stores(self, cls: Class, name: str) -> list[ast.Attribute]:
        """Every `self.name = ...` for objects of a class."""
        return [node for owner in self.lineage(cls) for node in self._stored_on(Instance(owner), name)]

    def _stored_on(self, owner: Value, name: str) -> list[ast.Attribute]:
        if name not in self._stores:
            groups: dict[Value, list[ast.Attribute]] = {}
            self._stores[name] = {}
            for node in self.index.stores(name):
                groups.setdefault(self.of(node.value), []).append(node)
            self._stores[name] = groups
        return self._stores[name].get(owner, [])

    def member(self, cls: Class, name: str) -> Value:
        return agreed(self.attribute(cls, name))

    def attribute(self, base: Value, name: str) -> Options:
        if type(base) is str:
            return (f"{base}.{name}",)
        if isinstance(base, Instance):
            return self._known.get((base, name)) or self._once((base, name), lambda: self._field(base, name))
        if isinstance(base, Class):
            return self._once((base, name), lambda: map(self.bound, self.class_member(base, name)))
        return UNKNOWN

    def _field(self, instance: Instance, name: str) -> Iterable[Options]:
        cls = instance.cls
        if cls is self.entry and name == "valves" and isinstance(model := self.member(cls, "Valves"), Class):
            yield (Instance(model),)  # The server puts it there.
        for binding in (*self.class_member(cls, name), *self.instance_stores(cls, name)):
            for value in self.bound(binding):
                yield self._returned(value) if isinstance(value, Function) and value.is_property else (value,)
        if cls is not self.entry and any(
            name in subclass.bindings for subclass in self._subclasses.get(cls, ())
        ):
            yield UNKNOWN

    @cached_property
    def _subclasses(self) -> dict[Class, list[Class]]:
        found: dict[Class, list[Class]] = {}
        for cls in self.index.classes:
            for base in self.lineage(cls)[1:]:
                found.setdefault(base, []).append(cls)
        return found

    # Calls and items

    def _result(self, callee: Value, call: ast.Call) -> Options:
        if type(callee) is str:
            return self._foreign_result(callee, call)
        if isinstance(callee, Class):
            return (Instance(callee),)
        if isinstance(callee, Function) and not callee.is_generator:
            if callee.is_async:
                return UNKNOWN if callee.is_wrapped else (Coroutine(callee),)
            return self._returned(callee)
        return UNKNOWN

    def _foreign_result(self, callee: str, call: ast.Call) -> Options:
        if call.args:
            first = call.args[0]
            if callee.endswith(".get") and callee.startswith(("__", PAYLOAD)):
                return (self._item(callee.removesuffix(".get"), first),)
            if callee in _SAME_ITEMS and self.path(first).startswith(PAYLOAD):
                return self.options(first)
            if callee.startswith("open_webui.") and callee.endswith("_message_item"):
                return (self._item(self.of(first), None),)
            if callee == "asyncio.to_thread" and (inner := self.path(first)):
                return (f"{inner}()",)
        elif callee == "builtins.super":
            owner = self.index.scope_of(call).parent
            bases = self.lineage(owner)[1:] if isinstance(owner, Class) else []
            return (bases[0],) if bases else UNKNOWN
        return (f"{callee}()",)

    def _awaited(self, value: Value) -> Options:
        if isinstance(value, Coroutine):
            return self._returned(value.function)
        return (value,) if type(value) is str else UNKNOWN

    def _returned(self, function: Function) -> Options:
        if any(name not in _CACHES for name in function.decorator_names):
            return UNKNOWN
        results = function.all(ast.Return)
        return self._once(function, lambda: (self.options(node.value) for node in results if node.value))

    def _item(self, base: Value, key: ast.expr | None) -> Value:
        if type(base) is not str:
            return None
        if base == hooks.USER and text_of(key) == "valves":
            model = self.member(self.entry, "UserValves")
            if isinstance(model, Class):
                return Instance(model)
        return f"{base}[{text_of(key) or ''}]"


def agreed(options: Options) -> Value:
    if len(options) > 1:
        options = tuple(option for option in options if not is_none(option))
    return options[0] if len(options) == 1 and not isinstance(options[0], _Cycle) else None


def _merge(groups: Iterable[Options]) -> Options:
    if type(groups) is list and len(groups) == 1:
        return groups[0]  # type: ignore[no-any-return]
    merged: dict[Value, None] = {}
    for group in groups:
        for value in group:
            merged[_NONE if type(value) is ast.Constant and value.value is None else value] = None
        if len(merged) > MAX_OPTIONS:
            return UNKNOWN
    return tuple(merged)


_NONE = ast.Constant(None)


def _without_blanks(choices: list[ast.expr]) -> list[ast.expr]:
    """In `__user__ or {}`, the empty literal is only a fallback."""
    kept = [node for node in choices if not (isinstance(node, ast.Dict) and not node.keys)]
    return [node for node in kept if not (isinstance(node, ast.List) and not node.elts)] or choices


def entry_names(index: Index) -> dict[Class, str]:
    """The classes that the module binds to an entry name, by definition or as in `Tools = Weather`."""
    found = {}
    for name in loader.ENTRY_CLASSES:
        classes = []
        for binding in index.module.bindings.get(name, ()):
            value = index.assigned(binding)
            aliased = index.module.bindings.get(last_name(value), ()) if isinstance(value, ast.Name) else ()
            classes += [node for node in (binding, *aliased) if isinstance(node, ast.ClassDef)]
        if classes and isinstance(cls := index.scopes[max(classes, key=start_of)], Class):
            found[cls] = name
    return found
