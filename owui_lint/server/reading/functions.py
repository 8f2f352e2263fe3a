"""A function's signature and result, and what it needs of its arguments."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..entries import VALUE, Entry, Names
from .syntax import FunctionNode, Namespace, called_name, dotted, executed, text_of
from .types import ANY, result_type

# Decorators that keep a function's arguments, and whether it must be awaited.
_REGISTRARS = ("router.", "app.", "sio.")
_TRANSPARENT = ("staticmethod", "classmethod", "abstractmethod", "cached")
CONTEXT_MANAGERS = {"contextmanager": "with", "asynccontextmanager": "async with"}
_MARKERS = {"Depends", "Form", "File", "Query", "Body", "Header", "Cookie"}
_SCALARS = {"str", "int", "float", "bool", "bytes", "None", "Optional"}


def read_function(function: FunctionNode, namespace: Namespace, owner: str = "") -> Names:
    """The entries of a function and its parameters. `owner` is a method's class."""
    name = f"{owner}.{function.name}" if owner else function.name
    decorators = [called_name(decorator) or dotted(decorator) for decorator in function.decorator_list]
    kind = _kind(function, [decorator for decorator in decorators if not _is_transparent(decorator)])
    if not kind:
        return {name: VALUE}
    receivers = {"self": owner, "cls": owner} if owner else {}
    namespace = namespace.including(executed(function.body), receivers)
    has_receiver = bool(owner) and "staticmethod" not in decorators
    parameters = _parameters(function.args)[1 if has_receiver else 0 :]
    has_result = kind in ("def", "async") and not _yields(function)
    result = result_type(function, namespace) if has_result else ANY
    signature = _signature(function.args, parameters)
    is_static = not {"staticmethod", "classmethod"}.isdisjoint(decorators)
    names = {
        name: Entry(kind, signature=signature, is_static=is_static, type="" if result == ANY else result)
    }
    body = _Body(function, namespace)
    for parameter, default in parameters:
        entry = body.read_parameter(parameter, default)
        if entry != Entry("parameter"):
            names[f"{name}({parameter.arg})"] = entry
    return names


def _is_transparent(decorator: str) -> bool:
    return decorator in _TRANSPARENT or decorator.startswith(_REGISTRARS)


def _kind(function: FunctionNode, wrappers: list[str]) -> str | None:
    if wrappers:
        return CONTEXT_MANAGERS.get(wrappers[0]) if len(wrappers) == 1 else None
    if isinstance(function, ast.AsyncFunctionDef):
        return None if _yields(function) else "async"
    declared = ast.unparse(function.returns) if function.returns else ""
    return None if "Await" in declared or "Coroutine" in declared else "def"


def _yields(function: FunctionNode) -> bool:
    values = (getattr(statement, "value", None) for statement in executed(function.body))
    return any(isinstance(value, ast.Yield | ast.YieldFrom) for value in values)


def _parameters(args: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    """The named parameters, with their defaults."""
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults, *args.kw_defaults]
    return list(zip([*positional, *args.kwonlyargs], defaults, strict=True))


def _signature(args: ast.arguments, parameters: list[tuple[ast.arg, ast.expr | None]]) -> str:
    parts = [f"{parameter.arg}=" if default else parameter.arg for parameter, default in parameters]
    if args.vararg or args.kwonlyargs:
        parts.insert(len(parts) - len(args.kwonlyargs), "*args" if args.vararg else "*")
    if args.kwarg:
        parts.append("**")
    return ",".join(parts)


def _meant_default(marker: ast.expr | None) -> str:
    """The `None` of `Form(None)`; "" if the parameter is required."""
    match marker:
        case (
            ast.Call(args=[ast.Constant(value=value)])
            | ast.Call(keywords=[ast.keyword("default", ast.Constant(value))])
        ):
            return "" if value is ... else repr(value)
    return ""


def _is_scalar(annotation: ast.expr | None) -> bool:
    names = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)} if annotation else set()
    return bool(names) and names <= _SCALARS


class _Body:
    """The uses that a function makes of its variables."""

    def __init__(self, function: FunctionNode, namespace: Namespace) -> None:
        self._namespace = namespace
        self._parameters = {parameter.arg for parameter, _ in _parameters(function.args)}
        self._parents: dict[ast.AST, ast.AST] = {}
        self._mentions: dict[str, list[ast.Name]] = defaultdict(list)
        pending: list[ast.AST] = [*function.body]
        for node in pending:
            if isinstance(node, ast.Name):
                self._mentions[node.id].append(node)
            elif not isinstance(node, FunctionNode | ast.Lambda):  # An inner function may never run.
                children = list(ast.iter_child_nodes(node))
                self._parents |= dict.fromkeys(children, node)
                pending += children

    def read_parameter(self, parameter: ast.arg, default: ast.expr | None) -> Entry:
        marker = called_name(default) if called_name(default) in _MARKERS else ""
        reads = self._reads_before_rebinding(parameter.arg)
        if marker and marker != "Depends":
            meant = _meant_default(default)
            # A marker is truthy, so it can stand in for True.
            is_misled = bool(reads) and meant != "True"
            return Entry("parameter", meant, marker=marker, uses=("value",) if is_misled else ())
        if _is_scalar(parameter.annotation):
            return Entry("parameter", marker=marker)
        tested = [self._tested_class(read) for read in reads]
        if any(cls is not None for cls in tested):  # It copes with several types, so needs nothing of each.
            return Entry("parameter", marker=marker, uses=tuple(sorted({f"is {c}" for c in tested if c})))
        reads = [read for read in reads if not self._is_special_case(read)]
        uses = {use for read in reads for use in self._uses(read)}
        handed_to = {slot for read in reads if (slot := self._slot(read))}
        return Entry("parameter", marker=marker, uses=tuple(sorted(uses)), handed_to=tuple(sorted(handed_to)))

    def _reads_before_rebinding(self, name: str) -> list[ast.Name]:
        mentions = self._mentions[name]
        stores = [node.lineno for node in mentions if not isinstance(node.ctx, ast.Load)]
        reads = [node for node in mentions if isinstance(node.ctx, ast.Load)]
        return [read for read in reads if not stores or read.lineno <= min(stores)]

    def _is_special_case(self, node: ast.AST) -> bool:
        """Whether a node runs only after an error, or if some parameter has one certain value."""
        while parent := self._parents.get(node):
            match parent:
                case ast.ExceptHandler():
                    return True
                case ast.If(test=ast.Compare(left=ast.Name(id=name), ops=[ast.Eq()])) if node in parent.body:
                    if name in self._parameters:
                        return True
            node = parent
        return False

    def _tested_class(self, read: ast.Name) -> str | None:
        """The class that this tests the variable for: "" if it is not the package's, None if no test."""
        parent = self._parents[read]
        if not isinstance(parent, ast.Call) or called_name(parent) not in ("isinstance", "hasattr"):
            return None
        return self._namespace.reference(parent.args[-1])

    def _uses(self, read: ast.Name) -> Iterator[str]:
        match self._parents[read]:
            case ast.Attribute(attr=name, ctx=ast.Load()):
                yield f".{name}"
            case ast.Subscript(value=owner, slice=key) if owner is read and text_of(key):
                yield "[]"
            case ast.For(target=ast.Name(id=element)) | ast.comprehension(target=ast.Name(id=element)):
                mentions = self._mentions[element]
                if all(self._tested_class(mention) is None for mention in mentions):
                    if any(self._is_subscripted(mention) for mention in mentions):
                        yield "[][]"

    def _is_subscripted(self, read: ast.Name) -> bool:
        parent = self._parents[read]
        return isinstance(parent, ast.Subscript) and parent.value is read and bool(text_of(parent.slice))

    def _slot(self, read: ast.Name) -> str | None:
        """The parameter of another of the package's functions that the variable is passed for."""
        parent = self._parents[read]
        call = self._parents[parent] if isinstance(parent, ast.keyword) else parent
        if not isinstance(call, ast.Call) or not (callee := self._namespace.reference(call.func)):
            return None
        if isinstance(parent, ast.keyword):
            return f"{callee}({parent.arg})" if parent.arg else None
        if read not in call.args or any(isinstance(argument, ast.Starred) for argument in call.args):
            return None
        return f"{callee}({call.args.index(read)})"
