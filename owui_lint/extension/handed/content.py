"""Code that takes a message's content for text, though it is a list of parts when an image is attached."""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...python.evaluation.value import Derived, Method, Value
from ...python.faults.operations import misfit
from ...python.following.uses import How, Use, in_source_order
from ...python.following.ways import held_by
from ...python.order.guards import Guard
from ...python.source import end_of, start_of
from ..base import Extension, cached
from ..reach import may_run
from .lookups import Lookup, is_provided_for, lookups, way_between
from .roles import is_picked_as_users, leaves_out_users, may_be_users
from .shapes import ContentParts, stores_into
from .tested import parts_of_test

_TYPE_TESTS = ("builtins.isinstance", "builtins.type", "builtins.hasattr")


class TextUse(NamedTuple):
    lookup: Lookup  # where the content is read
    use: Use  # the first place that needs it to be text
    raises: bool  # Otherwise the list ends up mangled.


def text_uses(ext: Extension, sure: bool) -> Iterator[TextUse]:
    """Those to which a user's message in an ordinary chat is sure to get, or else the others."""
    for lookup in _content_reads(ext):
        if sure and _is_rarely_parts(ext, lookup):
            continue
        uses = [use for use in _uses_as_text(ext, lookup) if _is_unprepared(ext, lookup, use)]
        first_sure = next((use for use in uses if _is_sure(ext, lookup, use)), None)
        if uses and sure == bool(first_sure):
            first = first_sure or uses[0]
            yield TextUse(lookup, first, not (_extends_the_list(first) or first.how is How.FORMATTED))


def _is_rarely_parts(ext: Extension, lookup: Lookup) -> bool:
    return all(parts.is_rare for parts in ext.values.of(lookup.node).each(ContentParts))


@cached
def _content_reads(ext: Extension) -> list[Lookup]:
    reads = [lookup for lookup in lookups(ext).values() if lookup.key == "content"]
    return [read for read in reads if read.gives_value and _may_be_parts(ext, read.node)]


def _may_be_parts(ext: Extension, node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and any(_is_parts(ext, value) for value in ext.values.of(node))


# What needs text


def _uses_as_text(ext: Extension, lookup: Lookup) -> list[Use]:
    uses = ext.graph.trail([lookup.node], _is_slice)
    parent = ext.index.parents[lookup.node]
    if isinstance(parent, ast.AugAssign) and parent.target is lookup.node:
        uses = [Use(How.OPERAND, lookup.node, parent)]
    found = [use for use in uses if _is_joined(ext, use) or _needs_text(ext, use)]
    reached = [use for use in found if way_between(ext, lookup.node, use.node, partial(_is_parts, ext))]
    return sorted(reached, key=in_source_order)


def _is_parts(ext: Extension, value: Value) -> bool:
    """The list itself, or a slice of it."""
    if isinstance(value, Derived) and value.kind is list:
        return bool(held_by(ext.program, value.made_at).each(ContentParts))
    return isinstance(value, ContentParts)


def _is_slice(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _needs_text(ext: Extension, use: Use) -> bool:
    if use.is_nested or not isinstance(use.node, ast.expr) or not _may_be_parts(ext, use.node):
        return False
    if use.how is How.FORMATTED:
        return _becomes_content(ext, ext.index.parents[use.site])
    if isinstance(use.site, ast.AugAssign) and _extends_the_list(use):
        return ext.values.of(use.site.value).kind is str
    found = misfit(ext.program, use.node)
    if found is None or any(value.kind is str for value in found.refusing):
        return False
    return any(_is_parts(ext, value) for value in found.refusing) and not found.is_sure


def _is_joined(ext: Extension, use: Use) -> bool:
    """As in `"".join(message["content"] for message in messages)`."""
    if not (use.is_nested and use.how is How.ARGUMENT and isinstance(use.site, ast.Call)):
        return False
    callee = ext.values.of(use.site.func).only
    if not (isinstance(callee, Method) and callee.name == "join" and isinstance(use.node, ast.expr)):
        return False
    return bool(ext.values.elements(ext.values.of(use.node)).each(ContentParts))


def _becomes_content(ext: Extension, text: ast.AST) -> bool:
    """Whether an f-string is written back into a message, where it takes the image's place."""
    targets = [use.site for use in ext.graph.uses(text) if use.how is How.STORED and not use.is_nested]
    return any(target in _content_stores(ext) for target in targets)


def _extends_the_list(use: Use) -> bool:
    """`content += "text"` raises nothing, and keeps the text and the image that were there."""
    return isinstance(use.site, ast.AugAssign) and use.site.target is use.node


# What the author has done about it


def _is_unprepared(ext: Extension, lookup: Lookup, use: Use) -> bool:
    if not may_run(ext, use.node) or is_provided_for(ext, use.node, "TypeError", "AttributeError"):
        return False
    if any(_is_guarded(ext, node, _tests_type) for node in (lookup.node, use.node)):
        return False
    return not _is_chosen_by_type(ext, lookup, use)


def _is_chosen_by_type(ext: Extension, lookup: Lookup, use: Use) -> bool:
    """Whether a variable on its way is set under a test that asks for the type through a helper or a flag."""
    if not _type_tests(ext):
        return False
    way = way_between(ext, lookup.node, use.node, partial(_is_parts, ext))
    places = [earlier for place in way for earlier in ext.origins.before(place)]
    guards = [guard for place in places for guard in ext.guards.at(place)]
    return any(guard.test not in _type_tests(ext) and _tests_type(ext, guard) for guard in guards)


def _is_sure(ext: Extension, lookup: Lookup, use: Use) -> bool:
    if _is_rarely_parts(ext, lookup) or _extends_the_list(use) or _follows_refusal(ext, lookup.node):
        return False
    if not may_be_users(ext, lookup.owner, partial(_tests_type, ext)):
        return False
    if any(_is_guarded(ext, node, _tests_length) for node in (lookup.node, use.node)):
        return False
    is_users = not _is_guarded(ext, use.node, leaves_out_users) or is_picked_as_users(ext, lookup.node)
    return is_users and not _is_flattened(ext)


def _follows_refusal(ext: Extension, node: ast.AST) -> bool:
    """Whether an earlier loop leaves the function when it meets a list of parts."""
    scope = ext.index.scope_of(node)
    exits: list[ast.stmt] = [*scope.all(ast.Return), *scope.all(ast.Raise)]
    nearest = [next(ext.guards.at(leave), None) for leave in exits if end_of(leave) < start_of(node)]
    return any(guard and guard.test in _type_tests(ext) for guard in nearest)


def _is_guarded(ext: Extension, node: ast.AST, is_enough: Callable[[Extension, Guard], bool]) -> bool:
    return ext.calls.holds_for_every_call(
        node, lambda place: any(is_enough(ext, guard) for guard in ext.guards.at(place))
    )


def _tests_type(ext: Extension, guard: Guard) -> bool:
    """Whether a test looks at the type of any content: through an alias, a flag or a helper too."""
    match guard:
        case Guard(test=ast.Compare(ops=[ast.In() | ast.NotIn() as operator]) as test):
            # No list of parts contains a word, or is among some words.
            is_found = guard.holds == isinstance(operator, ast.In)
            return is_found and any(_may_be_parts(ext, side) for side in (test.left, *test.comparators))
    tests = _type_tests(ext)
    return bool(tests) and not tests.isdisjoint(parts_of_test(ext, guard.test))


def _tests_length(ext: Extension, guard: Guard) -> bool:
    """Whether only long content passes. A list of parts is short."""
    match guard.test:
        case ast.Compare(left=ast.Call(func=ast.Name(id="len"), args=[content]), ops=[operator]):
            is_long = guard.holds == isinstance(operator, ast.Gt | ast.GtE)
            is_only_empty = ext.containers.key(guard.test.comparators[0]) in (0, 1)
            return is_long and not is_only_empty and _may_be_parts(ext, content)
    return False


@cached
def _type_tests(ext: Extension) -> set[ast.AST]:
    """The calls that ask for the type of a content."""
    found: set[ast.AST] = set()
    for lookup in _content_reads(ext):
        for use in ext.graph.uses(lookup.node):
            if isinstance(use.site, ast.Call) and ext.values.path(use.site.func) in _TYPE_TESTS:
                found.add(use.site)
    return found


@cached
def _content_stores(ext: Extension) -> dict[ast.AST, ast.expr | None]:
    shapes = {shape for lookup in _content_reads(ext) for shape in lookup.shapes}
    stores = [store for shape in shapes for store in stores_into(shape, "content", ext.program)]
    return {store.site: store.value for store in stores}


@cached
def _is_flattened(ext: Extension) -> bool:
    """Whether the file replaces a list of parts, in the message itself, by text that it made from them."""
    holders = {use.node for lookup in _content_reads(ext) for use in ext.graph.uses(lookup.node)}
    parts = {node for node in holders if held_by(ext.program, node).are_all(ContentParts)}
    if not parts:
        return False
    texts = [value for value in _content_stores(ext).values() if value and ext.values.of(value).kind is str]
    return any(not parts.isdisjoint(ext.origins.ingredients(text)) for text in texts)
