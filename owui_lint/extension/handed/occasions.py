"""Arguments and keys that are None or missing on some calls, and the code that is not ready for that."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.value import ANY_KEY, MISSING, NONE
from ...python.faults.operations import misfit
from ...python.following.uses import Use, in_source_order
from ...python.following.ways import held_by
from ...python.order.places import item_access
from ...python.source import start_of
from ...server.forms import Kind, Occasion
from ..base import Extension
from ..reach import may_run
from .lookups import Access, Lookup, arguments, is_provided_for, lookups, way_between
from .shapes import Handed, HandedDict, stores_into
from .tested import parts_of_test

_CHANNELS = (Kind.EMITTER, Kind.EVENT_CALL)
_NEED_ELEMENTS = {f"builtins.{name}" for name in ("list", "set", "dict", "sorted", "reversed", "enumerate")}


class MissingKey(NamedTuple):
    lookup: Lookup
    occasion: Occasion


class NoneUsed(NamedTuple):
    source: ast.AST  # the parameter, or the lookup
    name: str
    occasion: Occasion
    use: Use


def missing_keys(ext: Extension) -> Iterator[MissingKey]:
    """Each `d[key]` that raises on some calls."""
    for node, lookup in lookups(ext).items():
        occasions = [occasion for field in lookup.fields for occasion in field.missing_when]
        if lookup.access is not Access.DEMANDS or not _are_worth_a_warning(occasions):
            continue
        is_tested = isinstance(node, ast.Subscript) and MISSING not in ext.values.looked_up(node)
        if is_tested or _is_set_by_file(ext, lookup):
            continue
        occasion = _first_possible(ext, occasions, node)
        if occasion and may_run(ext, node) and not is_provided_for(ext, node, "KeyError"):
            if not _follows_test_of_keys(ext, lookup):
                yield MissingKey(lookup, occasion)


def _follows_test_of_keys(ext: Extension, lookup: Lookup) -> bool:
    """As under `if body.keys() & {"stream"}:`, or `if all(key in body for key in NEEDED):`."""

    def is_guarded(place: ast.AST) -> bool:
        parts = [part for test, _ in ext.guards.at(place) for part in ext.origins.ingredients(test)]
        return any(_asks_for_several_keys(ext, part, lookup) for part in parts)

    return ext.calls.holds_for_every_call(lookup.node, is_guarded)


def _asks_for_several_keys(ext: Extension, node: ast.AST, lookup: Lookup) -> bool:
    match node:
        case ast.Attribute(value=owner, attr="keys"):
            pass
        case ast.Call(func=ast.Name(id="set") | ast.Attribute(attr="issubset" | "isdisjoint"), args=[owner]):
            pass
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[owner]) if node not in lookups(ext):
            pass
        case _:
            return False
    return any(value.form in lookup.shapes for value in ext.values.of(owner).each(HandedDict))


def nones_used(ext: Extension) -> Iterator[NoneUsed]:
    """For each value that may be None, the first use that then raises."""
    for source, name, occasions in _may_be_none(ext):
        if not _are_worth_a_warning(occasions):
            continue
        uses = [use for use in ext.graph.uses(source) if _fails_on_none(ext, use)]
        for use in sorted(uses, key=in_source_order):
            if not _gets_there_as_none(ext, source, use.node):
                continue
            occasion = _first_possible(ext, occasions, source, use.node)
            if occasion and may_run(ext, use.node):
                if not is_provided_for(ext, use.node, "TypeError", "AttributeError"):
                    yield NoneUsed(source, name, occasion, use)
                    break


def _gets_there_as_none(ext: Extension, source: ast.AST, node: ast.AST) -> bool:
    """Not by way of a container, whose items are told apart too loosely to blame one of them."""
    way = way_between(ext, source, node, lambda value: value == NONE)
    return bool(way) and not any(map(item_access, way[1:]))


def empty_form(ext: Extension, source: ast.AST) -> str:
    """The code for an empty value of the type that a parameter or a lookup has when it is there."""
    kinds = {value.kind for value in held_by(ext.program, source).each(Handed)}
    return "[]" if list in kinds else '""' if str in kinds else "0" if int in kinds else "{}"


def _may_be_none(ext: Extension) -> Iterator[tuple[ast.AST, str, list[Occasion]]]:
    for _, _, parameter, field in arguments(ext):
        if field.type not in _CHANNELS:
            is_none_by_default = parameter.default and NONE in ext.values.of(parameter.default)
            occasions = field.none_when + (field.missing_when if is_none_by_default else ())
            yield parameter.node, parameter.name, list(occasions)
    for node, lookup in lookups(ext).items():
        occasions = tuple(occasion for field in lookup.fields for occasion in field.none_when)
        if lookup.access is Access.ASKS and isinstance(node, ast.Call) and len(node.args) == 1:
            occasions += tuple(occasion for field in lookup.fields for occasion in field.missing_when)
        if (
            occasions
            and lookup.gives_value
            and NONE in ext.values.of(lookup.node)
            and not _is_set_by_file(ext, lookup)
        ):
            yield node, lookup.key, list(occasions)


def _are_worth_a_warning(occasions: list[Occasion]) -> bool:
    return any(occasion is not Occasion.UNKNOWN for occasion in occasions)


def _is_set_by_file(ext: Extension, lookup: Lookup) -> bool:
    """Further down in the same function is too late. A computed key counts only just above."""
    scope = ext.index.scope_of(lookup.node)
    start = start_of(ext.index.statement(lookup.node))
    for shape in lookup.shapes:
        for key in (lookup.key, ANY_KEY):
            for store in stores_into(shape, key, ext.program):
                is_nearby = ext.index.scope_of(store.site) is scope
                if is_nearby and start_of(store.site) < start:
                    return True
                if not is_nearby and key is not ANY_KEY:
                    return True
    return False


def _fails_on_none(ext: Extension, use: Use) -> bool:
    if use.is_nested or not isinstance(use.node, ast.expr) or NONE not in ext.values.of(use.node):
        return False
    if isinstance(use.site, ast.Call) and ext.values.path(use.site.func) in _NEED_ELEMENTS:
        return use.site.args[:1] == [use.node]
    found = misfit(ext.program, use.node)
    return found is not None and NONE in found.refusing and not found.is_sure


def _first_possible(ext: Extension, occasions: list[Occasion], *nodes: ast.AST) -> Occasion | None:
    for occasion in occasions:
        if occasion is not Occasion.UNKNOWN and not any(_is_ruled_out(ext, occasion, node) for node in nodes):
            return occasion
    return None


def _is_ruled_out(ext: Extension, occasion: Occasion, node: ast.AST) -> bool:
    """Whether the way to a node leads through a test that tells such a call from others."""
    telling = {occasion, Occasion.CHAT} if occasion is Occasion.TASK else {occasion}

    def is_guarded(place: ast.AST) -> bool:
        return any(not telling.isdisjoint(_told_by(ext, test)) for test, _ in ext.guards.at(place))

    return ext.calls.holds_for_every_call(node, is_guarded)


def _told_by(ext: Extension, test: ast.expr) -> set[Occasion]:
    """The occasions on which something that goes into a test is absent."""
    found: set[Occasion] = set()
    for part in parts_of_test(ext, test):
        if lookup := lookups(ext).get(part):
            for field in lookup.fields:
                # `"key" in mapping` also holds where the key's value is None.
                found.update(field.none_when if lookup.gives_value else (), field.missing_when)
        elif isinstance(part, ast.arg):
            found.update(*(value.absent_when for value in ext.values.bound(part).each(Handed)))
    return found
