"""Where a value goes once it is in a container."""

import ast
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from ..calls import Site
from ..evaluation.containers import KINDS, Display
from ..evaluation.value import ANY_KEY
from .uses import LEAVES_THE_GRAPH, Holder, How, Step, Use, target_of

if TYPE_CHECKING:
    from ..program import Program

_SAME_ELEMENTS = ("builtins.list", "builtins.sorted", "builtins.reversed", "builtins.tuple", "builtins.iter")
_PICK_ONE = ("builtins.next", "builtins.min", "builtins.max")
TAKE_ONE = ("get", "pop", "setdefault", "popleft")


class Contained:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index

    def put_into(self, node: ast.AST, container: ast.expr, key: Hashable, site: ast.AST) -> Iterator[Step]:
        owners = self._program.values.of(container).without_none
        for display in owners.each(Display):
            yield Use(How.CONTAINED, node, site)
            yield from self._out_of(display.node, key, None)
        if not all(isinstance(owner, Display) for owner in owners):
            yield Use(How.STORED, node, site)

    def in_display(self, node: ast.AST, display: ast.expr, entered_by: Site | None) -> Iterator[Step]:
        yield Use(How.CONTAINED, node, display)
        key = next(
            (entry.key for entry in self._program.containers.written(display) if entry.value is node), ANY_KEY
        )
        yield from self._out_of(display, key, entered_by)

    def _out_of(self, display: ast.expr, key: Hashable, entered_by: Site | None) -> Iterator[Step]:
        """Where an item goes once it is in a container."""
        is_dict = KINDS[type(display)] is dict
        pending: list[ast.AST] = [display]
        for container in pending:
            for use in self._program.graph.uses(container):
                site, is_inner = use.site, use.is_nested
                if not is_inner and use.how is How.ARGUMENT and isinstance(site, ast.Call) and not is_dict:
                    path = self._program.names.path(site.func)
                    if path in _PICK_ONE and site.args[:1] == [use.node]:
                        yield Holder(site, entered_by)
                        continue
                    if path == "builtins.enumerate":
                        yield from self._looped_over(site, True, entered_by)
                        continue
                    if path in _SAME_ELEMENTS:
                        pending += [] if site in pending else [site]
                        continue
                if is_inner or use.how in (*LEAVES_THE_GRAPH, How.ARGUMENT):
                    yield use._replace(is_nested=True)
                else:
                    yield from self._fetched(use, key, is_dict, entered_by)

    def _fetched(self, use: Use, key: Hashable, is_dict: bool, entered_by: Site | None) -> Iterator[Step]:
        site, key_of = use.site, self._program.containers.key
        if use.how is How.ITEM and isinstance(site, ast.Subscript) and type(site.ctx) is ast.Load:
            if isinstance(site.slice, ast.Slice):
                yield Use(How.LOST, use.node, site, is_nested=True)
            elif _may_match(key, key_of(site.slice)):
                yield Holder(site, entered_by)
        elif (
            use.how is How.ATTRIBUTE
            and isinstance(site, ast.Attribute)
            and (call := self._index.call_of(site))
        ):
            if site.attr in TAKE_ONE and (
                not (is_dict and call.args) or _may_match(key, key_of(call.args[0]))
            ):
                yield Holder(call, entered_by)
            elif site.attr in ("values", "items"):
                yield from self._looped_over(call, site.attr == "items", entered_by)
        elif use.how is How.ITERATED and not is_dict:
            target = target_of(site)
            yield Holder(target, entered_by) if target else Use(How.YIELDED, use.node, site, is_nested=True)
        elif use.how is How.UNPACKED and not is_dict:
            parts = getattr(target_of(site), "elts", [])
            is_exact = type(key) is int and not any(isinstance(part, ast.Starred) for part in parts)
            yield from (
                Holder(part, entered_by) for place, part in enumerate(parts) if not is_exact or place == key
            )

    def _looped_over(self, view: ast.Call, is_pair: bool, entered_by: Site | None) -> Iterator[Step]:
        """What gets the items in `for item in d.values()`, or in `for _, item in d.items()` and the like."""
        loop = self._index.parents[view]
        target = target_of(loop) if isinstance(loop, ast.For | ast.comprehension) else None
        if is_pair:
            target = target.elts[-1] if isinstance(target, ast.Tuple) and target.elts else None
        yield Holder(target, entered_by) if target else Use(How.LOST, view, loop, is_nested=True)


def _may_match(key: Hashable, other: Hashable) -> bool:
    return key == other or ANY_KEY in (key, other) or (type(other) is int and other < 0)
