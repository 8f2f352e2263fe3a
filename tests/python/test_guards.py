"""What holds where a node runs, what catches its errors, and how a function can end."""

import ast

import pytest
from asking import program_of, shown


def test_guards_are_taken_apart_and_include_early_exits():
    program = program_of("""
        def f(a, b, c, d, e):
            if not a or b:
                return
            if c:
                print(c)
            if d:
                pass
            else:
                e and show(a)
    """)
    guards = [(ast.unparse(test), holds) for test, holds in program.guards.at(shown(program)[0])]
    assert sorted(guards) == [("a", True), ("b", False), ("d", False), ("e", True)]


@pytest.mark.parametrize(
    ("caught", "is_caught", "is_named"),
    [
        ("KeyError", True, True),
        ("(OSError, LookupError)", True, True),
        ("Exception", True, False),
        ("OSError", False, False),
    ],
)
def test_handlers_follow_the_classes_of_errors(caught, is_caught, is_named):
    program = program_of(f"try:\n    show(x)\nexcept {caught}:\n    show(y)")
    inside, in_handler = shown(program)
    assert bool(program.guards.catcher(inside, "KeyError")) == is_caught
    assert program.guards.expects(inside, "KeyError") == is_named
    assert not program.guards.catcher(in_handler, "KeyError")


@pytest.mark.parametrize(("more", "is_expected"), [("", True), ("helper()", False)])
def test_a_handler_counts_if_it_is_around_every_call(more, is_expected):
    program = program_of(
        f"def helper():\n    show(x)\ntry:\n    helper()\nexcept KeyError:\n    pass\n{more}"
    )
    assert program.guards.expects(shown(program)[0], "KeyError") == is_expected


def test_code_that_cannot_run():
    program = program_of("""
        def f(c):
            x = "a"
            if x is None:
                show(c)
            if c:
                show(c)
            return
            show(c)
    """)
    assert [program.guards.can_run(node) for node in shown(program)] == [False, True, False]


@pytest.mark.parametrize(
    ("body", "falls_off"),
    [
        ("print(x)", True),
        ("if x:\n        return 1", True),
        ("if x == 1:\n        return 1\n    elif x == 2:\n        return 2", False),
        ("for _ in x:\n        return 1", False),
        ("try:\n        return x()\n    except OSError:\n        print(x)", True),
        ("for _ in x:\n        return 1\n    print(x)", True),
        ("assert_never(x)", False),
    ],
)
def test_only_a_sure_path_falls_off(body, falls_off):
    program = program_of(f"from typing import assert_never\ndef f(x):\n    {body}")
    assert program.summaries.falls_off(program.index.functions[0]) == falls_off
