"""One file, and the questions that can be asked about it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .calls import Calls
from .classes import Classes
from .evaluation.containers import Containers
from .evaluation.members import Members
from .evaluation.summaries import Summaries
from .evaluation.value import ANYTHING, Union, Value
from .evaluation.values import Values
from .evaluation.variables import Variables
from .following.graph import Graph
from .following.origins import Origins
from .order.control import Control
from .order.flow import Flow
from .order.guards import Guards
from .reach import Reach
from .scopes import Class, Parameter, Routine
from .solver import Solver

# Walks follow the nesting of the code, and Python parses about three times as deep as it recurses.
_RECURSION_LIMIT = 20_000


class Host:
    """The program that loads the file and calls into it. This one does nothing."""

    # The class that it builds, and whose bases are therefore never built themselves.
    main_class: Class | None = None

    def imported(self, path: str) -> Value | None:
        """A value that knows more about an import than its path."""
        return None

    def calls(self, function: Routine) -> bool:
        return False

    def argument(self, function: Routine, parameter: Parameter, program: "Program") -> Union:
        """What it passes to a function that it calls."""
        return ANYTHING

    def expected(self, parameter: Parameter, program: "Program") -> Union:
        """What a parameter gets from a caller that cannot be followed."""
        return ANYTHING

    def attribute(self, cls: Class, name: str, program: "Program") -> Union | None:
        """What it assigns to an attribute of an instance."""
        return None


class Program:
    def __init__(self, classes: Classes, host: Host) -> None:
        self.names = names = classes.names
        self.index = names.index
        self.classes = classes
        self.host = host
        self.solver = Solver()
        self.control = Control(names)
        self.flow = Flow(names, self.control)
        self.variables = Variables(self)
        self.values = Values(self)
        self.members = Members(self)
        self.containers = Containers(self)
        self.calls = Calls(self)
        self.summaries = Summaries(self)
        self.guards = Guards(self)
        self.graph = Graph(self)
        self.origins = Origins(self)
        self.reach = Reach(self)

    def release(self) -> None:
        """Break the cycles, so that all is freed without the garbage collector."""
        shared = (self.names, self.index, self.classes)  # with the file's other extension, if it has one
        for part in vars(self).values():
            if part not in shared:
                vars(part).clear()
        vars(self).clear()


@contextmanager
def room_to_recurse() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
