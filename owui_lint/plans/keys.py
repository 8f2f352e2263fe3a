"""Fixes that read a key from where the server has it."""

import ast

from ..extension.base import Extension
from ..extension.handed.absent_keys import AbsentKey, same_key_nearby
from ..extension.handed.lookups import Access, Lookup
from ..extension.handed.shapes import HandedDict
from ..python.following.uses import How, Use
from ..python.scopes import Function, last_name
from ..server import hooks
from ..server.forms import Place
from .layout import exact_span
from .steps import Fix, Replace, Step, Withheld, insert, plan

_RISK = "the code starts to get a value that it never had"
_NEED_NO_BRACKETS = (ast.Assign, ast.AnnAssign, ast.Return, ast.keyword, ast.FormattedValue)


def code_for(place: Place, quote: str = "'") -> str:
    """An expression that reads a place, and gives None on a call that does not have it."""
    argument, *keys = place
    steps = [f".get({quote}{key}{quote}, {{}})" for key in keys[:-1]]
    return "".join([argument, *steps, *(f".get({quote}{key}{quote})" for key in keys[-1:])])


@plan
def read_elsewhere(ext: Extension, absent: AbsentKey) -> Fix:
    """All its lookups in the function change, since a test that starts to hold lets the others run."""
    namesakes = same_key_nearby(ext, absent.lookup)
    if not absent.place:
        steps: list[Step] = [_respelt(ext, lookup, absent.meant) for lookup in namesakes]
        return Fix.unsafe(f"Change the key to '{absent.meant}'", steps, _RISK)
    moves = [_moved(ext, lookup, absent.place) for lookup in namesakes]
    argument = absent.place[0]
    return Fix.unsafe(f"Read it from {argument}", [*_access_to(ext, absent.lookup, argument), *moves], _RISK)


def _respelt(ext: Extension, lookup: Lookup, key: str) -> Replace:
    exact_span(ext, lookup.node)
    quote = _quote(ext, lookup)
    return Replace(ext.source.span(lookup.key_node), f"{quote}{key}{quote}")


def _moved(ext: Extension, lookup: Lookup, place: Place) -> Replace:
    node, is_whole_argument = lookup.node, len(place) == 1
    if not _only_reads(lookup):
        raise Withheld("the function also tests or removes the key")
    if is_whole_argument and any(map(_hands_on, ext.graph.uses(node))):
        raise Withheld(f"the whole of '{place[0]}' would be passed on")
    code = code_for(place, _quote(ext, lookup))
    if isinstance(node, ast.Call) and len(node.args) > 1 and not is_whole_argument:
        # The key may be there and hold None, which a default would not replace.
        code = f"{code} or {_default(ext, node.args[1])}"
        code = code if isinstance(ext.index.parents[node], _NEED_NO_BRACKETS) else f"({code})"
    return Replace(exact_span(ext, node), code)


def _hands_on(use: Use) -> bool:
    if use.how is How.ARGUMENT:
        return last_name(use.site) != "isinstance"
    return use.how not in (How.ATTRIBUTE, How.ITEM, How.TESTED, How.COMPARED)


def _quote(ext: Extension, lookup: Lookup) -> str:
    written = ext.source.segment(lookup.key_node)
    if written not in (f"'{lookup.key}'", f'"{lookup.key}"'):
        raise Withheld("the key is not written out there")
    return written[0]


def _only_reads(lookup: Lookup) -> bool:
    match lookup.node:
        case ast.Subscript(ctx=ast.Load()) | ast.Call(func=ast.Attribute(attr="get")):
            return lookup.access is not Access.TESTS
    return False


def _default(ext: Extension, node: ast.expr) -> str:
    text = ext.source.segment(node)
    return f"({text})" if isinstance(node, ast.IfExp | ast.Lambda | ast.NamedExpr) else text


def _access_to(ext: Extension, lookup: Lookup, argument: str) -> list[Step]:
    """The steps, if any, after which the name of an argument means that argument at the lookup."""
    function = ext.index.scope_of(lookup.node)
    owner = ext.index.owner(argument, function)
    if owner:
        if not all(ext.values.bound(node).are_all(HandedDict) for node in owner.bindings[argument]):
            raise Withheld(f"'{argument}' may be something else here")
        return []
    hook = ext.host.entry_points.get(function) if isinstance(function, Function) else None
    if not isinstance(function, Function) or hook not in hooks.ALL_HOOKS or ext.calls.callers(function).sites:
        raise Withheld(f"'{argument}' would have to be passed to this function")
    last = function.parameters[-1]
    if last.is_variadic or argument not in hooks.injected(hook, ext.server):
        raise Withheld(f"'{argument}' cannot be added at the end of this signature")
    end = ext.source.span(last.default or last.node).end
    indent = ext.source.indent(last.node.lineno)
    separator = f"\n{indent}" if len(indent) == last.node.col_offset else " "
    return [insert(end, f",{separator}{argument}: dict = None")]
