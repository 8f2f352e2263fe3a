"""Whether anything that can be reached from a node of a graph has some property."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


class Search(Generic[N, T]):
    """Each node is inspected once, however many are asked about, and only when one that leads to it is."""

    def __init__(self, inspect: Callable[[N], T | None], neighbours: Callable[[N], Iterable[N]]) -> None:
        self._inspect = inspect
        self._neighbours = neighbours
        self._found: dict[N, T | None] = {}

    def find(self, start: N) -> T | None:
        """What `inspect` gives for the node itself, or else for one that it leads to."""
        if start not in self._found:
            self._explore(start)
        return self._found[start]

    def _explore(self, start: N) -> None:
        found = self._found
        found[start] = self._inspect(start)
        leading_to: defaultdict[N, list[N]] = defaultdict(list)
        new = [start]
        for node in new:
            for neighbour in () if found[node] else self._neighbours(node):
                leading_to[neighbour].append(node)
                if neighbour not in found:
                    found[neighbour] = self._inspect(neighbour)
                    new.append(neighbour)
        answered = [node for node in leading_to if found[node]]
        for node in answered:
            for earlier in leading_to.get(node, ()):
                if not found[earlier]:
                    found[earlier] = found[node]
                    answered.append(earlier)
