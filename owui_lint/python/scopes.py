"""Modules, classes and functions, each with the nodes that belong to it."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

N = TypeVar("N", bound=ast.AST)
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


class Scope:
    """A module, class or function. Nodes of nested scopes are not included, and none are in source order."""

    node: ast.AST

    def __init__(self, node: ast.AST, parent: "Scope | None") -> None:
        self.node = node
        self.parent = parent
        self.name: str = getattr(node, "name", "")
        self.nodes: defaultdict[type, list[Any]] = defaultdict(list)
        self.reads: defaultdict[str, list[ast.Name]] = defaultdict(list)
        self.bindings: defaultdict[str, list[ast.AST]] = defaultdict(list)

    def all(self, kind: type[N]) -> Sequence[N]:
        return self.nodes.get(kind, ())


class Class(Scope):
    node: ast.ClassDef


class Parameter(NamedTuple):
    name: str
    node: ast.arg
    default: ast.expr | None
    kind: str  # "positional-only", "plain", "*", "keyword-only" or "**"

    @property
    def is_variadic(self) -> bool:
        return self.kind in ("*", "**")

    @property
    def is_positional(self) -> bool:
        return self.kind in ("positional-only", "plain")

    @property
    def is_required(self) -> bool:
        return self.default is None and not self.is_variadic


class Routine(Scope):
    """What can be called: a function or a lambda."""

    node: FunctionNode | ast.Lambda

    @property
    def is_async(self) -> bool:
        return type(self.node) is ast.AsyncFunctionDef

    @property
    def is_generator(self) -> bool:
        return ast.Yield in self.nodes or ast.YieldFrom in self.nodes

    @property
    def is_coroutine(self) -> bool:
        return self.is_async and not self.is_generator

    @cached_property
    def decorator_names(self) -> list[str]:
        return [last_name(decorator) for decorator in getattr(self.node, "decorator_list", ())]

    @property
    def is_property(self) -> bool:
        return any(
            name in ("property", "cached_property", "setter", "getter") for name in self.decorator_names
        )

    @property
    def is_wrapped(self) -> bool:
        """Whether a decorator may change how the function is called, or what it returns."""
        return any(name not in _PLAIN_DECORATORS for name in self.decorator_names)

    @property
    def is_bound(self) -> bool:
        return type(self.parent) is Class and "staticmethod" not in self.decorator_names

    @cached_property
    def results(self) -> list[ast.expr]:
        """The expressions that it returns."""
        if isinstance(self.node, ast.Lambda):
            return [self.node.body]
        return [statement.value for statement in self.all(ast.Return) if statement.value]

    @cached_property
    def parameters(self) -> list[Parameter]:
        args = self.node.args
        positional = [*args.posonlyargs, *args.args]
        defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults]
        found = [
            Parameter(arg.arg, arg, default, "positional-only" if place < len(args.posonlyargs) else "plain")
            for place, (arg, default) in enumerate(zip(positional, defaults, strict=True))
        ]
        if args.vararg:
            found.append(Parameter(args.vararg.arg, args.vararg, None, "*"))
        for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
            found.append(Parameter(arg.arg, arg, default, "keyword-only"))
        if args.kwarg:
            found.append(Parameter(args.kwarg.arg, args.kwarg, None, "**"))
        return found

    @cached_property
    def call_parameters(self) -> list[Parameter]:
        """The parameters that a caller fills: all but `self`."""
        parameters = self.parameters
        return parameters[1:] if self.is_bound and parameters and parameters[0].is_positional else parameters

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.call_parameters if parameter.name == name), None)

    def argument(self, call: ast.Call, parameter: Parameter) -> ast.expr | None:
        """What a call passes for a parameter."""
        given = keyword(call, parameter.name)
        if given or not parameter.is_positional:
            return given
        place = self.call_parameters.index(parameter)
        return call.args[place] if place < len(call.args) else None


class Function(Routine):
    node: FunctionNode

    @property
    def docstring(self) -> ast.Constant | None:
        first = self.node.body[0]
        if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant):
            return first.value if isinstance(first.value.value, str) else None
        return None


class Lambda(Routine):
    node: ast.Lambda


_PLAIN_DECORATORS = ("staticmethod", "classmethod", "abstractmethod", "override", "final")


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `c` and `a.c()`."""
    if type(node) is ast.Call:
        node = node.func
    if type(node) is ast.Attribute:
        return node.attr
    return node.id if type(node) is ast.Name else ""


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None)


def unpacks(call: ast.Call) -> bool:
    return any(isinstance(arg, ast.Starred) for arg in call.args) or any(not k.arg for k in call.keywords)


def is_true_or_false(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bool)


def is_none(node: object) -> bool:
    return type(node) is ast.Constant and node.value is None


def text_of(node: object) -> str | None:
    return node.value if type(node) is ast.Constant and isinstance(node.value, str) else None
