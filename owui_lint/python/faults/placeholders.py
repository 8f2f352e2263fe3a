"""Braces in text that are not filled in though they should be, or are though they should not."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..following.uses import How, Use
from ..program import Program
from ..scopes import Function, last_name
from ..source import parse_expression, start_of

_PLACEHOLDER = r"(?<![{$\\])\{([^\W\d][\w.\[\]()'\"]*)(?:![rs]|:[\d.,%fd]+)?\}(?!\})"
_SHOWING_CALLS = ("print", "debug", "info", "warning", "error", "exception", "critical")
# By the kind of node, the field in which it may hold such text.
_HOLDERS = {
    ast.Call: "args",
    ast.Dict: "values",
    ast.JoinedStr: "values",
    **dict.fromkeys((ast.Return, ast.Yield, ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.keyword), "value"),
    ast.BinOp: "right",
}
# Tells whether a call outside the file shows its argument.
Shows = Callable[[ast.Call], bool]


class Unfilled(NamedTuple):
    node: ast.expr  # the string, or the f-string to which it is joined
    holder: ast.AST  # the code around it
    placeholders: list[str]


def unfilled(program: Program, function: Function, shows: Shows) -> Iterator[Unfilled]:
    for holder, node, text in _texts_with_braces(function):
        found = list(re.finditer(_PLACEHOLDER, text))
        if not found or not all(_is_at_hand(program, function, holder, match[1]) for match in found):
            continue
        if _is_shown(program, node, holder, shows):
            whole = holder if isinstance(holder, ast.JoinedStr) else node
            yield Unfilled(whole, holder, [match[0] for match in found])


def _texts_with_braces(function: Function) -> Iterator[tuple[ast.AST, ast.Constant, str]]:
    for kind, field in _HOLDERS.items():
        for holder in function.nodes.get(kind, ()):
            held = getattr(holder, field)
            for node in held if type(held) is list else (held,):
                if type(node) is ast.Constant and type(node.value) is str and "{" in node.value:
                    yield holder, node, node.value


def _is_at_hand(program: Program, function: Function, holder: ast.AST, code: str) -> bool:
    """Whether the code of a placeholder reads the function's own variables, which have been set by then."""
    expression = parse_expression(code)
    names = {node.id for node in ast.walk(expression) if type(node) is ast.Name} if expression else set()
    variables = names - {"str", "len", "repr", "type"}
    around = {parent for _, parent in program.index.ancestors(holder)}

    def holds_here(binding: ast.AST) -> bool:
        if isinstance(binding, ast.ExceptHandler):
            return binding in around
        return program.index.parents.get(binding) is not holder and start_of(binding) < start_of(holder)

    return bool(variables) and all(
        any(map(holds_here, function.bindings.get(name, ()))) for name in variables
    )


def _is_shown(program: Program, node: ast.expr, holder: ast.AST, shows: Shows) -> bool:
    """Whether it gets to a reader, and to nothing that may take it for a template."""
    uses = _uses(program, node, holder)
    verdicts = {_verdict(program, use, shows) for use in uses}
    return True in verdicts and False not in verdicts


def _uses(program: Program, node: ast.expr, holder: ast.AST) -> list[Use]:
    """The index has no constants, so the first step from one is taken here."""
    sources: list[ast.AST] = [holder]
    match holder:
        case ast.Yield():
            return [Use(How.YIELDED, node, holder)]
        case ast.Return():
            function = program.index.scope_of(holder)
            if not isinstance(function, Function) or program.host.calls(function):
                return [Use(How.RETURNED, node, holder)]
            callers = program.calls.callers(function)
            sources = [] if callers.has_unseen else [site.call for site in callers.sites]
        case ast.AnnAssign():
            sources = [holder.target]
        case ast.NamedExpr():
            sources = [holder.target, holder]
        case ast.Assign():
            sources = [*holder.targets]
        case ast.Call() | ast.keyword():
            call = holder if isinstance(holder, ast.Call) else program.index.parents[holder]
            if not isinstance(call, ast.Call):
                return []
            sources = list(_receivers(program, call, node))
            if not sources:
                return [Use(How.ARGUMENT, node, call)]
    return program.graph.trail(sources, lambda taken: isinstance(taken, ast.BinOp | ast.Await))


def _receivers(program: Program, call: ast.Call, node: ast.expr) -> Iterator[ast.arg]:
    for site in program.calls.targets(call):
        given = site.binding.given if site.function else {}
        yield from (parameter.node for parameter in site.parameters if given.get(parameter.name) is node)


def _verdict(program: Program, use: Use, shows: Shows) -> bool | None:
    """True if a use shows the text, False if it may fill it in, and None if it does neither."""
    if use.how is How.ARGUMENT and isinstance(use.site, ast.Call):
        call = use.site
        is_raised = isinstance(program.index.parents[call], ast.Raise)
        # Some loggers and errors fill placeholders from further arguments. A status code is none.
        given = [*call.args, *(named.value for named in call.keywords if named.arg != "status_code")]
        is_alone = all(other is use.node or isinstance(other, ast.Constant) for other in given)
        return shows(call) or (is_alone and (is_raised or last_name(call) in _SHOWING_CALLS))
    if use.how in (How.RETURNED, How.YIELDED, How.FORMATTED):
        return not use.is_nested or None
    return False if use.how in (How.ATTRIBUTE, How.LOST, How.STORED, How.COMPARED) else None


def lost_quantifiers(program: Program) -> Iterator[tuple[ast.JoinedStr, str]]:
    """Each pattern in an f-string that has a count such as `{2,30}`, which becomes `(2, 30)`."""
    for field in program.index.all(ast.FormattedValue):
        numbers = field.value.elts if type(field.value) is ast.Tuple else [field.value]
        counts = [number.value for number in numbers if type(number) is ast.Constant]
        if (
            len(counts) != len(numbers)
            or field.format_spec
            or any(type(count) is not int for count in counts)
        ):
            continue
        text = program.index.parents[field]
        if isinstance(text, ast.JoinedStr) and _is_pattern(program, text):
            is_open = type(field.value) is ast.Tuple and len(counts) == 1
            yield text, "{" + ",".join(map(str, counts)) + "," * is_open + "}"


def _is_pattern(program: Program, text: ast.JoinedStr) -> bool:
    for use in program.graph.trail([text], lambda taken: isinstance(taken, ast.BinOp)):
        if isinstance(use.site, ast.Call) and use.site.args[:1] == [use.node]:
            module, _, name = program.values.path(use.site.func).partition(".")
            if module == "re" and name.isidentifier() and name != "escape":
                return True
    return False
