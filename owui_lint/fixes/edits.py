"""The structural edits, made with libcst. Each gets only the code that it changes."""

from collections.abc import Callable
from typing import Any, TypeVar

import libcst as cst

from ..plans import steps
from ..plans.steps import Step, Withheld

N = TypeVar("N", bound=cst.CSTNode)

_NO_SPACE = cst.SimpleWhitespace("")
_TIGHT = cst.AssignEqual(_NO_SPACE, _NO_SPACE)
_SPACE = cst.SimpleWhitespace(" ")


def edit(step: Step, code: str) -> str:
    try:
        return _EDITS[type(step)](step, code)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        raise Withheld("libcst cannot edit this code") from None


def _expect(node: object, kind: type[N]) -> N:
    if not isinstance(node, kind):
        raise Withheld("another fix has changed this code")
    return node


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _expression(code: str) -> cst.BaseExpression:
    """The parentheses let an expression span lines, and are taken off again."""
    node = cst.parse_expression(f"({code})")
    if isinstance(node, cst.Tuple | cst.GeneratorExp) and len(node.lpar) == 1:
        raise Withheld("the expression needs its parentheses")
    return node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])


def _signature(code: str, change: Callable[[cst.FunctionDef], cst.FunctionDef]) -> str:
    """The code runs from `def` to the body, for which `pass` stands in."""
    module = cst.parse_module(f"{code}pass")
    function = _expect(module.body[0], cst.FunctionDef)
    old, new = (module.with_changes(body=[node]).code for node in (function, change(function)))
    if old != f"{code}pass":
        raise Withheld("libcst would not keep this signature's layout")
    return new.removesuffix("pass")


def _make_async(step: Step, code: str) -> str:
    return _signature(code, lambda function: function.with_changes(asynchronous=cst.Asynchronous()))


def _add_defaults(step: steps.AddDefaults, code: str) -> str:
    def with_default(parameter: cst.Param) -> cst.Param:
        if parameter.name.value not in step.names:
            return parameter
        return parameter.with_changes(
            default=cst.Name("None"), equal=cst.AssignEqual() if parameter.annotation else _TIGHT
        )

    def change(function: cst.FunctionDef) -> cst.FunctionDef:
        groups = ("posonly_params", "params", "kwonly_params")
        changed = {group: [*map(with_default, getattr(function.params, group))] for group in groups}
        return function.with_changes(params=function.params.with_changes(**changed))

    return _signature(code, change)


def _awaited(step: steps.Await, node: cst.BaseExpression) -> str:
    code = _code(cst.Await(node))
    return f"({code})" if step.parenthesise else code


def _await(step: steps.Await, code: str) -> str:
    return _awaited(step, _expression(code))


def _from_asyncio(name: str) -> cst.Attribute:
    return cst.Attribute(cst.Name("asyncio"), cst.Name(name))


def _to_thread(step: steps.ToThread, code: str) -> str:
    call = _expect(_expression(code), cst.Call)
    arguments = [_with_own_parentheses(argument) for argument in call.args]
    function = cst.Arg(call.func)
    if arguments:
        comma = cst.Comma(whitespace_after=_gap_like(call.whitespace_before_args))
        function = function.with_changes(comma=comma)
    return _awaited(step, call.with_changes(func=_from_asyncio("to_thread"), args=[function, *arguments]))


def _with_own_parentheses(argument: cst.Arg) -> cst.Arg:
    """A generator expression may borrow those of its call only while it is the sole argument."""
    value = argument.value
    if not isinstance(value, cst.GeneratorExp) or value.lpar:
        return argument
    return argument.with_changes(value=value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()]))


def _gap_like(gap: cst.BaseParenthesizableWhitespace) -> cst.BaseParenthesizableWhitespace:
    """A space, or a line break if the gap has one, without its comments."""
    if isinstance(gap, cst.ParenthesizedWhitespace):
        return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
    return _SPACE


def _async_sleep(step: steps.AsyncSleep, code: str) -> str:
    return _awaited(step, _expect(_expression(code), cst.Call).with_changes(func=_from_asyncio("sleep")))


def _out_of_thread(step: steps.OutOfThread, code: str) -> str:
    call = _expect(_expression(code), cst.Call)
    function, *arguments = call.args[step.skipped :]
    if isinstance(function.value, cst.Lambda):
        return _code(function.value.body)
    if step.is_partial:
        function, *bound = _expect(function.value, cst.Call).args
        arguments = _joined(bound, arguments)
    gap = call.whitespace_before_args if arguments else _NO_SPACE
    return _code(call.with_changes(func=function.value, args=arguments, whitespace_before_args=gap))


def _joined(bound: list[cst.Arg], given: list[cst.Arg]) -> list[cst.Arg]:
    """The arguments with which a `partial` calls its function."""
    if not given:
        return bound
    arguments = sorted([*bound, *given], key=lambda argument: bool(argument.keyword or argument.star == "**"))
    return [
        cst.Arg(argument.value, argument.keyword, argument.equal, star=argument.star)
        for argument in arguments
    ]


def _keyword(step: steps.AddKeyword) -> cst.Arg:
    return cst.Arg(_expression(step.value), cst.Name(step.name), _TIGHT)


def _add_keyword(step: steps.AddKeyword, code: str) -> str:
    call, new = _expect(_expression(code), cst.Call), _keyword(step)
    if not call.args:
        return _code(call.with_changes(args=[new]))
    *others, last = call.args
    is_one_to_a_line = all(map(_breaks_line, others))
    gap = _gap_like(call.whitespace_before_args) if is_one_to_a_line else _SPACE
    closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
    if isinstance(closing, cst.ParenthesizedWhitespace) and isinstance(gap, cst.ParenthesizedWhitespace):
        # A comment at the end of the last argument's line stays there.
        gap = gap.with_changes(first_line=closing.first_line)
        closing = closing.with_changes(first_line=cst.TrailingWhitespace())
    if isinstance(last.comma, cst.Comma):
        new = new.with_changes(comma=cst.Comma(whitespace_after=closing))
    else:
        new = new.with_changes(whitespace_after_arg=closing)
    last = last.with_changes(comma=cst.Comma(whitespace_after=gap), whitespace_after_arg=_NO_SPACE)
    return _code(call.with_changes(args=[*others, last, new]))


def one_argument_to_a_line(code: str, indent: str, step_in: str) -> str:
    """A call as black breaks it. Its trailing comma keeps black from joining the lines again."""
    call = _expect(_expression(code), cst.Call)
    bare = [
        a.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=_NO_SPACE) for a in call.args
    ]
    lines = "".join(f"{indent}{step_in}{_code(argument)},\n" for argument in bare)
    return f"{_code(call.func)}(\n{lines}{indent})"


def _breaks_line(argument: cst.Arg) -> bool:
    return isinstance(argument.comma, cst.Comma) and isinstance(
        argument.comma.whitespace_after, cst.ParenthesizedWhitespace
    )


def _wrap_in_field(step: steps.WrapInField, code: str) -> str:
    default = cst.Arg(_expression(code), cst.Name("default"), _TIGHT)
    return _code(cst.Call(cst.Name("Field"), [default, _keyword(step)]))


def _owner(access: cst.BaseExpression) -> cst.BaseExpression:
    """`x` of `x["key"]` and `x.get("key")`."""
    if isinstance(access, cst.Subscript):
        return access.value
    return _expect(_expect(access, cst.Call).func, cst.Attribute).value


def _to_attribute(step: steps.ToAttribute, code: str) -> str:
    return _code(cst.Attribute(_owner(_expression(code)), cst.Name(step.name)))


def _to_getattr(step: Step, code: str) -> str:
    call = _expect(_expression(code), cst.Call)
    arguments = [_owner(call), *(argument.value for argument in call.args), cst.Name("None")]
    return _code(cst.Call(cst.Name("getattr"), [cst.Arg(value) for value in arguments[:3]]))


def _move_import(step: steps.MoveImport, code: str) -> str:
    line = _expect(cst.parse_statement(code), cst.SimpleStatementLine)
    statement = _expect(line.body[0], cst.ImportFrom)
    aliases = [] if isinstance(statement.names, cst.ImportStar) else list(statement.names)
    moved = [alias for alias in aliases if alias.evaluated_name == step.name]
    kept = [alias for alias in aliases if alias not in moved]
    if not kept:
        return _code(statement.with_changes(module=cst.parse_expression(step.module)))
    kept[-1] = kept[-1].with_changes(comma=aliases[-1].comma)
    names = ", ".join(_code(alias.with_changes(comma=cst.MaybeSentinel.DEFAULT)) for alias in moved)
    return f"from {step.module} import {names}\n{step.indent}{_code(statement.with_changes(names=kept))}"


_EDITS: dict[type[Step], Callable[[Any, str], str]] = {
    steps.MakeAsync: _make_async,
    steps.AddDefaults: _add_defaults,
    steps.Await: _await,
    steps.ToThread: _to_thread,
    steps.AsyncSleep: _async_sleep,
    steps.OutOfThread: _out_of_thread,
    steps.AddKeyword: _add_keyword,
    steps.WrapInField: _wrap_in_field,
    steps.ToAttribute: _to_attribute,
    steps.ToGetattr: _to_getattr,
    steps.MoveImport: _move_import,
}
