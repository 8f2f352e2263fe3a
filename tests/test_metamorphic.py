"""A rewrite that keeps a file's behaviour keeps its verdict."""

import random

import pytest
from examples import PYTHON_RULES
from generated import PIECES, assemble
from host import visit
from rewrites import REWRITES, unrelated_guard, variants
from support import codes

from owui_lint.python.source import compile_error
from owui_lint.rules import RULES

SITES = 4  # how many variants of one example each rewrite contributes
EXAMPLES = {
    f"{rule.code} {side}": getattr(rule, side)
    for rule in PYTHON_RULES.values()
    for side in ("faulty", "corrected")
}


def rewrites_for(name):
    # The guard raises, and raising is what this rule is about.
    return [each for each in REWRITES if not (each is unrelated_guard and name.startswith("OWU907"))]


def verdict(name, text):
    own = name.split()[0]
    return {code for code in codes(text, opt_in=True) if code == own or not RULES[code].is_opt_in}


@pytest.mark.parametrize("name", EXAMPLES)
def test_one_rewrite(name):
    text, chance = EXAMPLES[name], random.Random(name)
    expected = verdict(name, text)
    for rewrite in rewrites_for(name):
        found = variants(rewrite, text)
        for variant in chance.sample(found, min(SITES, len(found))):
            assert verdict(name, variant) == expected, f"after {rewrite.__name__}:\n{variant}"


@pytest.mark.parametrize("name", EXAMPLES)
def test_several_rewrites_in_turn(name):
    text, chance = EXAMPLES[name], random.Random(name)
    expected = verdict(name, text)
    for rewrite in chance.sample(rewrites_for(name), 4):
        text = chance.choice(variants(rewrite, text) or [text])
        assert verdict(name, text) == expected, f"after {rewrite.__name__}:\n{text}"


@pytest.mark.parametrize("rewrite", REWRITES)
def test_the_rewrites_do_keep_behaviour(rewrite):
    chance = random.Random(rewrite.__name__)
    pairs = [
        (text, variant)
        for text in (assemble([piece]) for piece in PIECES.values())
        for variant in variants(rewrite, text)
    ]
    assert pairs and not any(compile_error(variant) or variant == text for text, variant in pairs)
    for text, variant in chance.sample(pairs, min(12, len(pairs))):
        assert visit(variant).alone == visit(text).alone, variant
