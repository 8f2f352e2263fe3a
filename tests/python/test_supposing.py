"""Which code runs if a value is supposed."""

import ast

import pytest
from asking import program_of, shown

from owui_lint.python.supposing import Open, Supposition


def mode_is_fast(node):
    return "fast" if isinstance(node, ast.Name) and node.id == "mode" else Open.UNRELATED


@pytest.mark.parametrize(
    ("test", "is_allowed"),
    [
        ("mode", True),
        ("not mode", False),
        ('mode in ("fast", "slow")', True),
        ("mode == SLOW", False),
        ("is_slow", False),
        ("other", True),
        ("other and mode is None", False),
        ("other or mode is None", True),
        ('str(mode) != "fast"', False),
        ('mode.startswith("f")', False),
        ("is_default(mode)", False),
        ("await ask(mode)", True),
        ("mode in 3", False),
    ],
)
def test_a_node_is_allowed_only_if_its_tests_hold_or_are_unrelated(test, is_allowed):
    program = program_of(f"""
        SLOW = "slow"
        def is_default(chosen):
            if chosen:
                return False
            return True
        async def f(mode, other, ask):
            is_slow = mode == "slow"
            if {test}:
                show(other)
    """)
    assert Supposition(program, mode_is_fast).allows(shown(program)[0]) is is_allowed


@pytest.mark.parametrize(("test", "is_reached"), [("mode", True), ("not mode", False)])
def test_the_tests_of_callers_count(test, is_reached):
    program = program_of(f"""
        def helper(value):
            helper(value)
            show(value)
        def f(mode):
            if {test}:
                helper(1)
    """)
    (start,) = program.index.definitions["f"]
    supposition = Supposition(program, mode_is_fast)
    assert supposition.is_reached(shown(program)[0], start, lambda node: True) is is_reached
