"""Ways to spell a file differently without changing what it does. Each yields every variant that it has."""

import ast
from itertools import count
from textwrap import indent
from typing import NamedTuple

from owui_lint.fixes.splice import splice
from owui_lint.plans.layout import first_line
from owui_lint.plans.steps import Replace, insert
from owui_lint.python.source import Source, compile_error, end_of, parse, start_of

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Await, ast.Dict, ast.List, ast.JoinedStr)
# These evaluate some of their parts later, many times, or not at all.
DEFERRING = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
EFFECTS = (ast.Call, ast.Await, ast.NamedExpr, ast.Yield, ast.YieldFrom)
# Words that a rule which reads text, and not values, might take for evidence.
COMMENT = '# version lock await isinstance hasattr FieldInfo to_thread "output" "valves" "content" "id"'


class Site(NamedTuple):
    """An expression that may be evaluated just before its statement."""

    function: ast.FunctionDef | ast.AsyncFunctionDef
    statement: ast.stmt
    node: ast.expr


class File:
    def __init__(self, text):
        self.source = Source(text)
        self.tree = parse(self.source.text)
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.functions = [
            node
            for node in ast.walk(self.tree)
            if isinstance(node, FUNCTIONS) and self.source.starts_line(node.body[0]) and code_of(node)
        ]

    def fresh(self, stem):
        return next(name for number in count() if (name := f"{stem}{number}") not in self.source.text)

    def changed(self, *steps):
        return splice(self.source, steps)

    def replace(self, node, text):
        return Replace(self.source.span(node), text)

    def above(self, statement, lines):
        line = first_line(statement)
        return insert(self.source.line_start(line), indent(f"{lines}\n", self.source.indent(line)))

    def statements(self, function):
        """Those that have their own lines, and can have another one above them."""
        pending = code_of(function)
        for node in pending:
            if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.expr)):
                continue
            pending += ast.iter_child_nodes(node)
            is_whole = isinstance(node, ast.stmt) and self.source.starts_line(node)
            if is_whole and not self.source.segment(node).startswith("elif"):
                yield node

    def sites(self):
        for function in self.functions:
            for statement in self.statements(function):
                for root in evaluated_first(statement):
                    nodes = [node for node in certain_parts(root) if self._can_move(node, root)]
                    yield from (Site(function, statement, node) for node in nodes)

    def _can_move(self, node, root):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if not (is_text or isinstance(node, VALUES)) or contains(
            node, ast.Yield, ast.YieldFrom, ast.NamedExpr
        ):
            return False
        parent = self.parents[node]
        is_callee = isinstance(parent, ast.Call) and parent.func is node
        if is_callee and not isinstance(node, ast.Name):
            return False  # Nobody keeps a bound method for one call.
        if isinstance(node, ast.Name) and node.id not in self._locals_around(node):
            return False
        earlier = [
            part for part in ast.walk(root) if isinstance(part, EFFECTS) and end_of(part) <= start_of(node)
        ]
        return not earlier and "super" not in names_in(node)

    def _locals_around(self, node):
        while not isinstance(node, FUNCTIONS):
            node = self.parents[node]
        return locals_of(node)

    def is_method(self, function):
        is_plain = not function.decorator_list and parameters_of(function)[:1] == ["self"]
        return is_plain and isinstance(self.parents[function], ast.ClassDef)


def code_of(function):
    return function.body[ast.get_docstring(function) is not None :]


def contains(node, *kinds):
    return any(isinstance(part, kinds) for part in ast.walk(node))


def names_in(node):
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def parameters_of(function):
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def assigned_in(function):
    return {n.id for n in ast.walk(function) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}


def locals_of(function):
    imported = {node.asname or node.name for node in ast.walk(function) if isinstance(node, ast.alias)}
    named = {getattr(node, "name", None) for statement in function.body for node in ast.walk(statement)}
    return {*parameters_of(function), *assigned_in(function), *imported, *named}


def evaluated_first(statement):
    match statement:
        case ast.Return(value=ast.expr() as root) | ast.Assign(value=root) | ast.If(test=root):
            return [root]
        case ast.AnnAssign(value=ast.expr() as root) | ast.For(iter=root) | ast.AsyncFor(iter=root):
            return [root]
        case ast.Expr(value=root):
            return [root]
    return []


def certain_parts(node):
    """The expression, and its parts that are evaluated exactly once whenever it is."""
    yield node
    match node:
        case ast.BoolOp(values=[first, *_]) | ast.IfExp(test=first):
            parts = [first]
        case ast.Compare(left=left, comparators=[right, *_]):
            parts = [left, right]
        case ast.NamedExpr(value=value):
            parts = [value]
        case ast.JoinedStr():
            parts = []  # Python 3.11 misplaces what stands inside one.
        case _:
            parts = [] if isinstance(node, DEFERRING) else ast.iter_child_nodes(node)
    for part in parts:
        yield from certain_parts(part)


def bracketed(file, node):
    text = file.source.segment(node)
    return f"({ast.unparse(node)})" if "\n" in text else text


def alias(file, annotation=""):
    name = file.fresh("kept")
    for site in file.sites():
        assignment = f"{name}{annotation} = {bracketed(file, site.node)}"
        yield file.changed(file.above(site.statement, assignment), file.replace(site.node, name))


def annotated_alias(file):
    return alias(file, ": object")


def walrus(file):
    name = file.fresh("seen")
    for site in file.sites():
        yield file.changed(file.replace(site.node, f"({name} := {bracketed(file, site.node)})"))


def renamed(file, function, old, new):
    """The steps that rename a variable, or None if Python misplaces one of its uses."""
    uses = [n for s in function.body for n in ast.walk(s) if isinstance(n, ast.Name) and n.id == old]
    is_shadowed = any(
        old in (getattr(node, "arg", None), getattr(node, "name", None), *getattr(node, "names", ()))
        for statement in function.body
        for node in ast.walk(statement)
        if not isinstance(node, ast.keyword)
    )
    if is_shadowed or not uses or any(file.source.segment(use) != old for use in uses):
        return None
    return [file.replace(use, new) for use in uses]


def or_empty(file):
    """The server never hands over an empty `body` or `__user__`."""
    name = file.fresh("given")
    for function in file.functions:
        if function.name.startswith("_") or not file.is_method(function):
            continue
        for old in {"body", "__user__"}.intersection(parameters_of(function)):
            if steps := renamed(file, function, old, name):
                yield file.changed(file.above(code_of(function)[0], f"{name} = {old} or {{}}"), *steps)


def renamed_variable(file):
    for function in file.functions:
        for old in sorted(assigned_in(function) - set(parameters_of(function))):
            if steps := renamed(file, function, old, file.fresh("version_lock")):
                yield file.changed(*steps)


def helper_call(file, names, is_async):
    """The name of a new private method, and a call that hands it these variables."""
    name = file.fresh("_part")
    return name, f"{'await ' * is_async}self.{name}({', '.join(names)})"


def helper_result(file):
    """An expression is worked out by a new method."""
    for function, _, node in file.sites():
        if not file.is_method(function) or isinstance(node, ast.Name):
            continue
        inner = assigned_in(node) | {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        names = sorted(locals_of(function).intersection(names_in(node)) - inner - {"self"})
        is_async = contains(node, ast.Await) or any(getattr(part, "is_async", 0) for part in ast.walk(node))
        name, call = helper_call(file, names, is_async)
        signature = f"{'async ' * is_async}def {name}({', '.join(['self', *names])}):"
        method = f"{signature}\n    return {bracketed(file, node)}\n"
        yield file.changed(
            file.above(function, method), file.replace(node, f"({call})" if is_async else call)
        )


def helper_argument(file):
    """A method hands its arguments to a new one, which has other names for them and does the work."""
    for function in file.functions:
        if not file.is_method(function) or contains(function, ast.Yield, ast.YieldFrom):
            continue
        steps, names = [], {}
        for old in parameters_of(function)[1:]:
            new = file.fresh(f"given{len(names)}_")
            if renaming := renamed(file, function, old, new):
                steps += renaming
                names[old] = new
            elif any(old in names_in(statement) for statement in function.body):
                names[old] = old
        is_async = isinstance(function, ast.AsyncFunctionDef)
        name, call = helper_call(file, names, is_async)
        first = code_of(function)[0]
        outer, inner = (file.source.indent(node.lineno) for node in (function, first))
        signature = f"{'async ' * is_async}def {name}({', '.join(['self', *names.values()])}):"
        result = "return " * (function.name != "__init__")
        start = file.source.line_start(first_line(first))
        yield file.changed(insert(start, f"{inner}{result}{call}\n\n{outer}{signature}\n"), *steps)


def unrelated_guard(file):
    """A test that always holds, above a statement or around it."""
    name = file.fresh("conversion")
    setup, refusal = f"{name} = len(__name__)", '    raise RuntimeError("unsupported")'
    for function in file.functions:
        for statement in file.statements(function):
            yield file.changed(file.above(statement, f"{setup}\nif not {name}:\n{refusal}"))
            if statement.lineno == statement.end_lineno and not hasattr(statement, "body"):
                line = file.source.line_span(statement.lineno)
                text = f"{setup}\nif {name}:\n    {file.source.segment(line).strip()}\nelse:\n{refusal}"
                yield file.changed(Replace(line, indent(text, file.source.indent(statement.lineno))))


def unrelated_comment(file):
    for function in file.functions:
        yield file.changed(file.above(code_of(function)[0], COMMENT))


REWRITES = [
    *(alias, annotated_alias, or_empty, walrus, helper_argument, helper_result),
    *(renamed_variable, unrelated_guard, unrelated_comment),
]


def variants(rewrite, text):
    """There are none of a file that Python refuses, as it has no behaviour to keep."""
    if compile_error(text):
        return []
    return sorted(rewrite(File(text)))
