"""Following an expression back, with a helper's parameters taken from one call."""

import ast

import pytest
from asking import program_of, shown

from owui_lint.python.following.tracing import Traced, leading_text, sources

HELPERS = """
    def same(value):
        return value
    async def later(value="default"):
        return value
    def forever(value):
        return forever(value)
"""


def spelt(ends):
    return [ast.unparse(end.node) for end in ends]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("same([1])", ["[1]"]),
        ("same(same([2])) if flag else (3,)", ["[2]", "(3,)"]),
        ("await later()", ["'default'"]),
        ("later([4])", ["later([4])"]),
        ("flag", ["flag"]),
    ],
)
def test_a_result_is_the_argument_of_that_very_call(expression, expected):
    program = program_of(f"{HELPERS}\n    async def f(flag):\n        same([0])\n        show({expression})")
    assert spelt(sources(program, Traced(shown(program)[0]))) == expected


def test_recursion_ends():
    program = program_of(f"{HELPERS}\n    show(forever(1))")
    assert sources(program, Traced(shown(program)[0])) == []


def test_callers_are_followed_only_on_request_and_a_test_rules_values_out():
    program = program_of("""
        def f(value):
            if isinstance(value, list):
                show(value)
        f([1])
        f("text")
    """)
    start = Traced(shown(program)[0])
    assert spelt(sources(program, start)) == ["value"]
    assert spelt(sources(program, start, to_callers=True)) == ["[1]"]


def test_the_text_that_an_expression_begins_with():
    program = program_of("""
        def line(text):
            return f"data: {text}" + "\\n"
        def f(text):
            show(line(text) if text else "end")
    """)
    assert sorted(leading_text(program, Traced(shown(program)[0]))) == ["data: ", "end"]
