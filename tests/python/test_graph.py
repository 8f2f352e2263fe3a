"""Where does this value go, and where did it come from?"""

import ast

import pytest
from asking import program_of, shown

from owui_lint.python.following.uses import How

ROUTES = {
    "an alias": "y = x\nend(y)",
    "a walrus": "if y := x:\n    end(y)",
    "a fallback": "end(x or {})",
    "a helper's argument": "def helper(a, b):\n    end(b)\nhelper(1, b=x)",
    "a helper's result": "def helper():\n    return x\nend(helper())",
    "an async helper's result": "async def helper():\n    return x\nasync def g():\n    end(await helper())",
    "an attribute": "class A:\n    def __init__(self, v):\n        self.v = v\nend(A(x).v)",
    "a dict": "d = {'a': x, 'b': 1}\nend(d['a'])",
    "an item set later": "d = {}\nd['a'] = x\nend(d.get('a'))",
    "a list": "items = []\nitems.append(x)\nfor item in items:\n    end(item)",
    "the first of a generator": "end(next(x for _ in range(3)))",
    "a key that has a name": "KEY = 'a'\nd = {KEY: x}\nend(d[(k := KEY)])",
    "a tuple": "def pair():\n    return 1, x\na, b = pair()\nend(b)",
    "a thread": "import asyncio\ndef work(a):\n    end(a)\nasyncio.to_thread(work, x)",
}
DEAD_ENDS = {
    "a reassignment": "x = 1\nend(x)",
    "another key": "d = {'a': x, 'b': 1}\nend(d['b'])",
    "another parameter": "def helper(a, b):\n    end(b)\nhelper(x, 1)",
    "another call of the same helper": "def same(a):\n    return a\nsame(x)\nend(same(1))",
    "another class": "class A: pass\nclass B: pass\nA().v = x\nend(B().v)",
}


def ends(route):
    program = program_of(f"from elsewhere import make, end\nx = make()\n{route}")
    (made,), (end,) = program.index.calls("make"), program.index.calls("end")
    return program, made, end


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_a_route_is_found_from_both_ends(route):
    program, made, end = ends(route)
    assert (How.ARGUMENT, end) in {(use.how, use.site) for use in program.graph.uses(made)}
    assert made in program.origins.of(end.args[0])


@pytest.mark.parametrize("route", DEAD_ENDS.values(), ids=DEAD_ENDS)
def test_a_value_does_not_go_everywhere(route):
    program, made, end = ends(route)
    assert end not in {use.site for use in program.graph.uses(made)}
    assert made not in program.origins.of(end.args[0])


@pytest.mark.parametrize(
    ("statement", "how"),
    [
        ("x", How.DROPPED),
        ("await x", How.AWAITED),
        ("x()", How.CALLED),
        ("x.a", How.ATTRIBUTE),
        ("x[0] = 1", How.ITEM),
        ("for _ in x: pass", How.ITERATED),
        ("a, b = x", How.UNPACKED),
        ("print(*x)", How.SPREAD),
        ("if x: pass", How.TESTED),
        ("x is None", How.COMPARED),
        ("x += 1", How.OPERAND),
        ("f'{x}'", How.FORMATTED),
        ("yield x", How.YIELDED),
        ("other.a = x", How.STORED),
    ],
)
def test_uses_are_told_apart(statement, how):
    program = program_of(f"async def f(other):\n    x = make()\n    {statement}")
    assert [use.how for use in program.graph.uses(program.index.calls("make")[0])] == [how]


def test_the_uses_of_a_container_are_nested_ones():
    program = program_of("import asyncio\njobs = [make()]\nasyncio.gather(*jobs)")
    uses = program.graph.uses(program.index.calls("make")[0])
    assert {(use.how, use.is_nested) for use in uses} == {(How.CONTAINED, False), (How.SPREAD, True)}


def test_a_trail_follows_what_is_taken_from_a_value():
    program = program_of("x = make()\nfor m in x['messages']:\n    m.get('content').lower()\nx.other.skipped")
    uses = program.graph.trail(program.index.calls("make"), lambda node: getattr(node, "attr", "") != "other")
    assert [use.site.attr for use in uses if use.how is How.ATTRIBUTE] == ["get", "lower", "other"]


def test_ingredients_go_through_operations():
    program = program_of("""
        def f(user, other):
            parts = []
            parts.append(f"/data/{user['id']}")
            text = ""
            text += "".join(parts)
            show(text)
    """)
    found = program.origins.ingredients(shown(program)[0])
    assert [node.arg for node in found if isinstance(node, ast.arg)] == ["user"]


def test_ingredients_keep_the_calls_of_one_helper_apart():
    program = program_of("""
        def clean(d):
            return {k: v for k, v in d.items()}
        def f(mine, theirs):
            clean(theirs)
            show(clean(mine))
    """)
    found = program.origins.ingredients(shown(program)[0])
    assert [node.arg for node in found if isinstance(node, ast.arg)] == ["d", "mine"]
