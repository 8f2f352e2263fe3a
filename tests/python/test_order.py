"""The order of the questions changes no answer."""

import ast
import random

import pytest
from asking import program_for
from support import sample

from owui_lint.python import solver
from owui_lint.python.index import Index

PLACES = ["a", "b", "self.x", "self.y", "shared", "a.x", "b['k']"]
EXPRESSIONS = [
    *("None", "1", "'text'", "[]", "{}", "self", "input()", "Box()"),
    *(
        "{0}",
        "{0} or {1}",
        "[{0}]",
        "{{'k': {0}}}",
        "{0}['k']",
        "{0}.x",
        "({0}, {1})",
        "list({0})",
        "{0} + {1}",
    ),
    *("self.f({0}, {1})", "self.g({0}, {1})", "self.g", "{0}({1}, {1})", "{0} if {1} else None"),
]
STATEMENTS = [
    *["{p} = {e}"] * 4,
    "return {e}",
    "{p}.append({e})",
    "if {p} is None:\n    {q} = {e}",
    "if not isinstance({p}, str):\n    return {e}",
    "for b in {p}:\n    {q} = {e}",
    "while {p}:\n    {q} = {e}",
    "try:\n    {p} = {e}\nexcept OSError:\n    {q} = None",
]


def tangle(chance):
    """Methods that call each other and pass values round through attributes, containers and a global."""

    def statement():
        expression = chance.choice(EXPRESSIONS).format(*chance.choices(PLACES, k=2))
        return chance.choice(STATEMENTS).format(
            p=chance.choice(PLACES), q=chance.choice(PLACES), e=expression
        )

    lines = ["shared = None", "class Box:"]
    for name in ("f", "g", "run"):
        body = "\n".join(["global shared", *(statement() for _ in range(5))])
        lines += [f"    def {name}(self, a, b):", *(f"        {line}" for line in body.split("\n"))]
    return "\n".join(lines)


def answers(index, seed):
    program = program_for(index)
    reads = [node for node in index.parents if isinstance(node, ast.expr)]
    questions = [(ask, node) for node in reads for ask in ("values", "uses")]
    random.Random(seed).shuffle(questions)
    asked = {"values": program.values.of, "uses": program.graph.uses}
    return {(ask, node): asked[ask](node) for ask, node in questions}


@pytest.mark.parametrize("seed", range(60))
def test_tangled_code(seed):
    index = Index(ast.parse(tangle(random.Random(seed))))
    assert answers(index, 1) == answers(index, 2) == answers(index, 3)


@pytest.mark.parametrize("name", ["guide_tool", "messy_tool", "typed_tool"])
def test_putting_deep_questions_off_changes_nothing(name, monkeypatch):
    index = Index(ast.parse(sample(name)))
    expected = answers(index, 1)
    monkeypatch.setattr(solver, "MAX_DEPTH", 2)
    assert answers(index, 2) == expected
