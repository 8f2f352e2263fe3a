"""Searching a graph once for any number of questions."""

import random

import pytest

from owui_lint.python.reach import spread
from owui_lint.python.search import Search


@pytest.mark.parametrize("seed", range(30))
def test_the_order_of_questions_changes_no_answer_and_nothing_is_inspected_twice(seed):
    chance = random.Random(seed)
    nodes = list(range(1, 25))
    edges = {node: chance.sample(nodes, chance.randrange(3)) for node in nodes}
    marked, inspected = set(chance.sample(nodes, 2)), []

    def inspect(node):
        inspected.append(node)
        return node if node in marked else None

    search = Search(inspect, edges.get)
    for node in chance.sample(nodes, len(nodes)):
        reachable = marked & spread([node], edges.get).keys()
        assert search.find(node) in (reachable or {None})
    assert sorted(inspected) == nodes
