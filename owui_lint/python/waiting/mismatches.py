"""A library's sync object in an async construct, or the reverse."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..evaluation.library import Imported
from ..following.uses import How, Use
from ..program import Program
from . import clients
from .clients import Style


class Mismatch(NamedTuple):
    node: ast.expr
    path: str
    written: str  # keywords, or a dot and an attribute
    needed: str  # "" for nothing


def mismatches(program: Program, uses: Iterable[Use]) -> Iterator[Mismatch]:
    for how, node, site, _ in uses:
        if how is How.ATTRIBUTE and isinstance(site, ast.Attribute) and type(site.ctx) is ast.Load:
            yield from _of_attribute(program, site)
        elif how is How.AWAITED and isinstance(node, ast.Call):
            functions = _sure_paths(program, node.func)
            if functions and all(map(clients.refuses_await, functions)):
                yield Mismatch(node, f"{functions[0]}()", "await", "")
        elif how in (How.ENTERED, How.ITERATED) and isinstance(node, ast.expr):
            yield from _of_construct(program, node, site, "with" if how is How.ENTERED else "for")


def is_async_construct(program: Program, site: ast.AST) -> bool:
    """`site` is an item of a `with`, a loop or a comprehension's clause."""
    if isinstance(site, ast.withitem):
        return isinstance(program.index.parents[site], ast.AsyncWith)
    return isinstance(site, ast.AsyncFor) or (isinstance(site, ast.comprehension) and bool(site.is_async))


def _of_construct(program: Program, node: ast.expr, site: ast.AST, keyword: str) -> Iterator[Mismatch]:
    paths = _sure_paths(program, node)
    styles = {clients.describe(path).style for path in paths}
    if is_async_construct(program, site):
        if styles == {Style.SYNC}:
            yield Mismatch(node, paths[0], f"async {keyword}", keyword)
    elif styles == {Style.ASYNC}:
        yield Mismatch(node, paths[0], keyword, f"async {keyword}")


def _of_attribute(program: Program, node: ast.Attribute) -> Iterator[Mismatch]:
    paths = _sure_paths(program, node.value)
    counterparts = {clients.describe(path).counterparts.get(node.attr) for path in paths}
    if len(counterparts) == 1 and (needed := counterparts.pop()) and not program.index.stores(node.attr):
        yield Mismatch(node, paths[0], f".{node.attr}", f".{needed}")


def _sure_paths(program: Program, node: ast.expr) -> list[str]:
    values = program.values
    paths = values.paths(node) if values.of(node).without_none.are_all(Imported) else []
    return [] if any(is_replaced(program, path) for path in paths) else paths


def is_replaced(program: Program, path: str) -> bool:
    """Whether the file assigns this attribute of a library's object, as in `response.json = ...`."""
    owner, _, name = path.rpartition(".")
    return any(owner in program.values.paths(store.value) for store in program.index.stores(name))
