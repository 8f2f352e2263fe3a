"""Types, in the notation of `Entry.type`.

A field's type is its annotation, which pydantic enforces. A function's result is read from what it returns,
because the server's return annotations are often out of date.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable

from .syntax import FunctionNode, Namespace, dotted, executed

ANY = "Any"
_PLAIN = {"str", "int", "float", "bool", "bytes", "dict", "list"}
_DISPLAYS = {ast.Dict: "dict", ast.DictComp: "dict", ast.JoinedStr: "str"}
_CONSTRUCTORS = (".model_validate", ".model_construct", ".from_orm")


def union(types: Iterable[str]) -> str:
    options = sorted(set(types))
    if any(option.startswith("list[") for option in options):
        options = [option for option in options if option != "[]"]
    options = sorted({"list" if option == "[]" else option for option in options})
    return ANY if ANY in options or not options else "|".join(options)


def annotated_type(node: ast.expr, namespace: Namespace) -> str:
    return union(_annotated_options(node, namespace))


def _annotated_options(node: ast.expr, namespace: Namespace) -> list[str]:
    match node:
        case ast.Constant(value=None):
            return ["None"]
        case ast.BinOp(left=left, right=right):
            return _annotated_options(left, namespace) + _annotated_options(right, namespace)
        case ast.Subscript(value=generic, slice=argument):
            name = dotted(generic).rpartition(".")[2].lower()
            if name == "optional":
                return [*_annotated_options(argument, namespace), "None"]
            if name == "list":
                return [_list_of(annotated_type(argument, namespace))]
            return ["dict" if name == "dict" else ANY]
    return [dotted(node) if dotted(node) in _PLAIN else namespace.reference(node) or ANY]


def _list_of(element: str) -> str:
    return "list" if element == ANY else f"list[{element}]"


def result_type(function: FunctionNode, namespace: Namespace) -> str:
    statements = list(executed(function.body))
    inference = Inference(namespace, function)
    results = [statement.value for statement in statements if isinstance(statement, ast.Return)]
    if not any(results):
        is_placeholder = isinstance(statements[-1], ast.Pass | ast.Raise) or function.decorator_list
        return ANY if is_placeholder else "None"
    options = [option for result in results for option in inference.options(result)]
    return union(options if _always_leaves(function.body) else [*options, "None"])


def _always_leaves(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.Return() | ast.Raise()]:
            return True
        case [ast.With(body=body) | ast.AsyncWith(body=body)]:
            return _always_leaves(body)
        case [ast.If(body=body, orelse=orelse)]:
            return _always_leaves(body) and _always_leaves(orelse)
        case [ast.Try(body=body, orelse=orelse, handlers=handlers)]:
            return _always_leaves(orelse or body) and all(_always_leaves(each.body) for each in handlers)
        case [ast.Match(cases=cases)]:
            return all(_always_leaves(case.body) for case in cases)
    return False


class Inference:
    """The types of expressions. A local variable may be anything that is ever assigned to it."""

    def __init__(self, namespace: Namespace, function: FunctionNode | None = None) -> None:
        self._namespace = namespace
        # None stands for a binding that is no plain assignment.
        self._assigned: dict[str, list[ast.expr | None]] = defaultdict(list)
        self._following: set[str] = set()
        values: dict[ast.AST, ast.expr | None] = {}
        for node in ast.walk(function) if function else []:
            match node:
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                    values[target] = node.value
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self._assigned[name].append(values.get(node))

    def options(self, node: ast.expr | None) -> list[str]:
        match node:
            case None | ast.Constant(value=None):
                return ["None"]
            case ast.Constant(value=value) if type(value).__name__ in _PLAIN:
                return [type(value).__name__]
            case ast.IfExp(body=body, orelse=orelse):
                return self.options(body) + self.options(orelse)
            case ast.Name(id=name):
                return self._variable(name)
            case ast.List(elts=elements):
                return ["list" if elements else "[]"]
            case ast.ListComp(elt=element):
                return [_list_of(union(self.options(element)))]
            case ast.Tuple(elts=[_, *_] as items) if not any(isinstance(i, ast.Starred) for i in items):
                return [f"tuple[{','.join(union(self.options(item)) for item in items)}]"]
            case ast.Await(value=ast.Call(func=callee)) if reference := self._reference(callee):
                return [f"await {reference}()"]
            case ast.Call(func=callee):
                return [self._call(callee)]
        return [_DISPLAYS.get(type(node), ANY)]

    def _variable(self, name: str) -> list[str]:
        values = self._assigned.get(name, [None])
        if None in values or name in self._following:
            return [ANY]
        self._following.add(name)
        options = [option for value in values for option in self.options(value)]
        self._following.remove(name)
        # A list that starts empty is filled later, with anything.
        return ["list" if option == "[]" else option for option in options]

    def _reference(self, callee: ast.expr) -> str:
        first = dotted(callee).partition(".")[0]
        is_local = first in self._assigned and first not in ("self", "cls")
        return "" if is_local else self._namespace.reference(callee)

    def _call(self, callee: ast.expr) -> str:
        if dotted(callee) in _PLAIN:
            return dotted(callee)
        reference = self._reference(callee)
        if reference.endswith(_CONSTRUCTORS):
            reference = reference.rpartition(".")[0]
        return f"{reference}()" if reference else ANY
