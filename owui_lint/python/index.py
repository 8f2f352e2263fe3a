"""The one pass over the tree: every node filed under its scope, kind and name."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from .scopes import Class, Function, Lambda, N, Scope, last_name, text_of
from .source import end_of, start_of

_LEAF_FIELDS = {
    *("ctx", "op", "ops", "name", "arg", "asname", "module", "level", "conversion", "is_async"),
    *("simple", "rest", "kwd_attrs", "type_comment", "type_ignores"),
}


class _ChildFields(dict[type, tuple[str, ...]]):
    def __missing__(self, kind: type) -> tuple[str, ...]:
        fields = (
            () if kind in (ast.Global, ast.Nonlocal, ast.MatchSingleton) else getattr(kind, "_fields", ())
        )
        self[kind] = tuple(f for f in fields if f not in _LEAF_FIELDS or kind.__name__ == "TypeAlias")
        return self[kind]


_CHILD_FIELDS = _ChildFields()
_NAMED = {
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.alias),
    *(ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping),
}
_SCOPES: dict[type, type[Scope]] = {
    ast.FunctionDef: Function,
    ast.AsyncFunctionDef: Function,
    ast.ClassDef: Class,
    ast.Lambda: Lambda,
}


def _never_runs(test: ast.expr) -> bool:
    """`if TYPE_CHECKING:` and `if __name__ == "__main__":` are dead on the server."""
    match test:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            return "__main__" in (text_of(left), text_of(right))
    return last_name(test) == "TYPE_CHECKING"


def names_in_target(target: ast.expr) -> list[ast.Name]:
    """The variables that an assignment to `a`, `(a, b)` or `[a, *b]` binds."""
    if isinstance(target, ast.Tuple | ast.List):
        return [name for part in target.elts for name in names_in_target(part)]
    if isinstance(target, ast.Starred):
        return names_in_target(target.value)
    return [target] if isinstance(target, ast.Name) else []


class Index:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.module = Scope(tree, None)
        self.scopes: dict[ast.AST, Scope] = {tree: self.module}
        self.parents: dict[ast.AST, ast.AST] = {}
        self.attributes: defaultdict[str, list[ast.Attribute]] = defaultdict(list)
        self.homes: dict[ast.AST, Scope] = {}  # of every name
        # The variables of each comprehension, which are its own and not its function's.
        self._loop_variables: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        self._dead: list[ast.stmt] = []
        pending = [self.module]
        for scope in pending:
            pending += self._scan(scope)
            self._bind(scope)

    def _scan(self, scope: Scope) -> list[Scope]:
        """The hot loop. It uses a queue, not recursion, so any depth is fine."""
        parents, attributes, nodes, reads = self.parents, self.attributes, scope.nodes, scope.reads
        name, constant, attribute, load = ast.Name, ast.Constant, ast.Attribute, ast.Load
        child_fields, scope_kinds, homes = _CHILD_FIELDS, _SCOPES, self.homes
        skippable = ast.If if scope is self.module else None
        body = getattr(scope.node, "body")  # noqa: B009
        queue: list[Any] = list(body) if type(body) is list else [body]
        parents.update(dict.fromkeys(queue, scope.node))
        push = queue.append
        nested = []
        for node in queue:
            kind = type(node)
            if kind is name:
                homes[node] = scope
                if type(node.ctx) is load:
                    reads[node.id].append(node)
                else:
                    scope.bindings[node.id].append(node)
                continue
            if kind is attribute:
                attributes[node.attr].append(node)
                parents[node.value] = node
                push(node.value)
                continue
            nodes[kind].append(node)
            fields = child_fields[kind]
            if kind in scope_kinds:
                self.scopes[node] = inner = scope_kinds[kind](node, scope)
                nested.append(inner)
                fields = tuple(field for field in fields if field != "body")
            elif kind is skippable and _never_runs(node.test):
                fields = ("orelse",)
                self._dead += node.body
            for field in fields:
                child = getattr(node, field)
                if type(child) is list:
                    for item in child:
                        if type(item) is not constant:
                            parents[item] = node
                            push(item)
                elif child is not None and type(child) is not constant:
                    parents[child] = node
                    push(child)
        return nested

    def _bind(self, scope: Scope) -> None:
        """Add the names that something other than an assignment binds."""
        bindings = scope.bindings
        for clause in scope.nodes.get(ast.comprehension, ()):
            for target in names_in_target(clause.target):
                bindings[target.id].remove(target)
                if not bindings[target.id]:
                    del bindings[target.id]
                owners = self._loop_variables.setdefault(target.id, {})
                owners.setdefault(self.parents[clause], []).append(target)
        if args := getattr(scope.node, "args", None):
            for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs, args.vararg, args.kwarg):
                if arg:
                    self.homes[arg] = scope
                    bindings[arg.arg].append(arg)
        for kind in scope.nodes.keys() & _NAMED:
            for node in scope.nodes[kind]:
                name = node.rest if kind is ast.MatchMapping else getattr(node, "asname", None) or node.name
                if name:
                    bindings[name.partition(".")[0]].append(node)
        for statement in scope.nodes.get(ast.Global, []) + scope.nodes.get(ast.Nonlocal, []):
            for name in statement.names:
                outer = self.owner(name, scope.parent) if isinstance(statement, ast.Nonlocal) else self.module
                if outer and outer is not scope and name in bindings:
                    outer.bindings[name] += bindings.pop(name)

    def release(self) -> None:
        """Break the cycles, so that the tree is freed without the garbage collector."""
        for scope in self.scopes.values():
            vars(scope).clear()
        vars(self).clear()

    def owner(self, name: str, scope: Scope | None) -> Scope | None:
        """The nearest enclosing function or module that binds a name."""
        while scope and (name not in scope.bindings or type(scope) is Class):
            scope = scope.parent
        return scope

    def bindings(self, name: ast.Name, scope: Scope | None = None) -> Sequence[ast.AST]:
        """The nodes that may have bound a name where it is used."""
        if comprehension := self.comprehension_of(name):
            return self._loop_variables[name.id][comprehension]
        scope = scope or self.scope_of(name)
        if type(scope) is Class:
            # A class body sees only what it has bound so far.
            earlier = [node for node in scope.bindings.get(name.id, ()) if end_of(node)[0] < name.lineno]
            if earlier:
                return [max(earlier, key=start_of)]
        owner = self.owner(name.id, scope)
        return owner.bindings[name.id] if owner else ()

    def is_loop_variable(self, name: str) -> bool:
        """Whether any comprehension has a variable of that name."""
        return name in self._loop_variables

    def loop_variables(self, name: str, comprehension: ast.AST) -> list[ast.AST]:
        return self._loop_variables[name][comprehension]

    @cached_property
    def has_shared_variables(self) -> bool:
        return bool(self.all(ast.Global) or self.all(ast.Nonlocal))

    def comprehension_of(self, name: ast.Name) -> ast.AST | None:
        """The comprehension whose own variable a name is."""
        owners = self._loop_variables.get(name.id)
        if not owners:
            return None
        node: ast.AST = name
        outside = None  # The first iterable is evaluated before its comprehension starts.
        while (parent := self.parents.get(node)) and not isinstance(parent, ast.stmt):
            if parent in owners and parent is not outside:
                return parent
            if isinstance(parent, ast.comprehension) and parent.iter is node:
                holder = self.parents[parent]
                outside = holder if getattr(holder, "generators")[0] is parent else None  # noqa: B009
            node = parent
        return None

    def scope_of(self, node: ast.AST) -> Scope:
        # Most nodes that are asked about start with a name.
        start = node.func if type(node) is ast.Call else node
        if home := self.homes.get(start.value if type(start) is ast.Attribute else start):
            return home
        parents, scopes = self.parents, self.scopes
        while node in parents:
            parent = parents[node]
            # Decorators, defaults and bases belong to the scope outside.
            if parent in scopes and (isinstance(node, ast.stmt) or node is getattr(parent, "body", None)):
                return scopes[parent]
            node = parent
        return self.module

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each (child, parent) pair from a node up to its scope."""
        while node in self.parents:
            parent = self.parents[node]
            yield node, parent
            if parent in self.scopes:
                return
            node = parent

    def statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def all(self, kind: type[N]) -> list[N]:
        return [node for scope in self.scopes.values() if kind in scope.nodes for node in scope.nodes[kind]]

    @cached_property
    def functions(self) -> list[Function]:
        return [scope for scope in self.scopes.values() if type(scope) is Function]

    @cached_property
    def classes(self) -> list[Class]:
        return [scope for scope in self.scopes.values() if type(scope) is Class]

    @cached_property
    def definitions(self) -> dict[str, list[Scope]]:
        """Functions and classes by name."""
        found = defaultdict(list)
        for scope in self.scopes.values():
            if scope.name:
                found[scope.name].append(scope)
        return dict(found)

    @cached_property
    def _readers(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for scope in self.scopes.values():
            for name in scope.reads:
                found[name].append(scope)
        return found

    def reads(self, name: str) -> list[ast.Name]:
        return [node for scope in self._readers.get(name, ()) for node in scope.reads[name]]

    def mentions(self, name: str) -> list[ast.Name | ast.Attribute]:
        """Every read of `name`, and every use of `x.name`."""
        return [*self.reads(name), *self.attributes.get(name, ())]

    @cached_property
    def names_in_dead_code(self) -> set[str]:
        """What `if __name__ == "__main__":` mentions. The server skips it, but a fix must not break it."""
        return {last_name(node) for statement in self._dead for node in ast.walk(statement)}

    def call_of(self, callee: ast.AST) -> ast.Call | None:
        parent = self.parents.get(callee)
        return parent if type(parent) is ast.Call and parent.func is callee else None

    def calls(self, *names: str) -> list[ast.Call]:
        """Calls of `name(...)` and `x.name(...)`."""
        return [call for name in names for node in self.mentions(name) if (call := self.call_of(node))]

    def stores(self, name: str) -> list[ast.Attribute]:
        return self._stores.get(name, [])

    @cached_property
    def _stores(self) -> dict[str, list[ast.Attribute]]:
        found = defaultdict(list)
        for name, nodes in self.attributes.items():
            for node in nodes:
                if type(node.ctx) is ast.Store and not self.is_only_annotated(node):
                    found[name].append(node)
        return found

    def is_only_annotated(self, target: ast.AST) -> bool:
        """`self.client: Client` sets nothing."""
        parent = self.parents[target]
        return type(parent) is ast.AnnAssign and parent.target is target and parent.value is None

    @property
    def stored_attributes(self) -> list[str]:
        return list(self._stores)

    @cached_property
    def _children(self) -> dict[Scope | None, list[Scope]]:
        found = defaultdict(list)
        for scope in self.scopes.values():
            found[scope.parent].append(scope)
        return found

    def children(self, scope: Scope) -> list[Scope]:
        return self._children.get(scope, [])

    def uses(self, name: str, scope: Scope) -> list[ast.Name]:
        """The reads of a scope's own variable, in closures too."""
        found = list(scope.reads.get(name, ()))
        is_read_elsewhere = len(self._readers.get(name, ())) > bool(found)
        for child in self.children(scope) if is_read_elsewhere else ():
            if name not in child.bindings or type(child) is Class:
                found += self.uses(name, child)
        return found

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that an assignment gives to one of its targets."""
        match parent := self.parents.get(target):
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                return parent.value
            case ast.Tuple(elts=targets):
                value = self.assigned(parent)
                if isinstance(value, ast.Tuple) and len(value.elts) == len(targets):
                    return value.elts[list[ast.AST](targets).index(target)]
        return None
