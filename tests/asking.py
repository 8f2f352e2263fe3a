"""Ask the analysis of Python about a piece of code, with no server around it."""

import ast
import re

from support import code

from owui_lint.python.classes import Classes
from owui_lint.python.evaluation.containers import Display
from owui_lint.python.evaluation.library import Imported
from owui_lint.python.evaluation.objects import Instance, OwnClass, OwnFunction
from owui_lint.python.evaluation.value import UNKNOWN, Builtin, Constant
from owui_lint.python.index import Index
from owui_lint.python.names import Names
from owui_lint.python.program import Host, Program
from owui_lint.python.source import start_of


def program_of(text):
    return program_for(Index(ast.parse(code(text))))


def program_for(index):
    return Program(Classes(Names(index)), Host())


def shown(program):
    """The arguments of `show(...)`, in source order."""
    return [call.args[0] for call in sorted(program.index.calls("show"), key=start_of)]


def spell(value):
    match value:
        case Constant():
            return repr(value.value)
        case Builtin():
            return value.of.__name__
        case Display():
            return f"{value.kind.__name__} literal"
        case Imported():
            return value.path
        case Instance():
            return f"{value.cls.name}()"
        case OwnClass():
            return value.cls.name
        case OwnFunction():
            return value.function.name or "lambda"
    return "?" if value is UNKNOWN else type(value).__name__.lower()


def assert_shown(text):
    """Each `show(x)  # a | b` has just these values. "nothing" is for code that is never reached."""
    program, lines = program_of(text), code(text).split("\n")
    calls = sorted(program.index.calls("show"), key=start_of)
    expected = [
        set(re.search("# (.*)", lines[call.lineno - 1])[1].split(" | ")) - {"nothing"} for call in calls
    ]
    assert calls
    assert [set(map(spell, program.values.of(call.args[0]))) for call in calls] == expected
