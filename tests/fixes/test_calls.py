"""Extensions are called before and after they are fixed."""

from pathlib import Path

import pytest
from generated import (
    BLOCKING,
    EDITS,
    ORDINARY,
    PIECES,
    REFUSALS,
    STATUS,
    TEXT,
    assemble,
    inlet,
    refusing_filters,
    toolkits,
)
from host import HANGS, SECRET, harms, visit, worked
from hypothesis import Phase, given, settings
from support import codes, fixed

# Shrinking would sit through each call that hangs many times over.
seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None, phases=[Phase.generate])


def traps(*stems):
    """The cases of some files in traps/, each of which starts with a line `=== name`."""
    for stem in stems:
        _, *cases = (
            (Path(__file__).parent / "traps" / f"{stem}.txt").read_text(encoding="utf-8").split("\n=== ")
        )
        for case in cases:
            name, _, text = case.partition("\n")
            yield pytest.param(text.replace("EVENT", STATUS).replace("TEXT", TEXT), id=f"{stem}: {name}")


TRAPS = [*traps("async_def", "awaits", "threads", "valves", "names")]
# To run code that never ran is the very change that some unsafe fixes name.
NO_CHANGE_NAMED = [trap for trap in TRAPS if not trap.id.endswith("(wakes)")]


def assert_safe_fix_does_no_harm(text):
    before, after = visit(text), visit(fixed(text))
    assert before.alone, "the file does not load"
    assert harms(before.alone, after.alone) == {}
    assert harms(before.together, after.together) == {}


def assert_unsafe_fix_breaks_no_call(text):
    """It may let calls interleave, and may hide a helper from the model."""
    result = fixed(text, unsafe=True)
    before, after = visit(text), visit(result)
    assert after.alone, "the file no longer loads"
    offered = {label: outcome for label, outcome in before.alone.items() if label in after.alone}
    assert harms(offered, after.alone) == {}
    assert HANGS not in after.together.values()
    assert not after.stalls or {"OWU401", "OWU402"} & set(codes(result))


@pytest.mark.parametrize("piece", PIECES.values(), ids=PIECES)
def test_each_piece_alone(piece):
    assert_safe_fix_does_no_harm(assemble([piece]))
    assert_unsafe_fix_breaks_no_call(assemble([piece]))


@pytest.mark.parametrize("text", TRAPS)
def test_a_trap_survives_the_safe_fix(text):
    assert_safe_fix_does_no_harm(text)


@pytest.mark.parametrize("text", NO_CHANGE_NAMED)
def test_a_trap_survives_the_unsafe_fix(text):
    assert_unsafe_fix_breaks_no_call(text)


@seeded
@given(toolkits())
def test_a_call_that_worked_gives_the_same_result_after_the_safe_fix(text):
    assert_safe_fix_does_no_harm(text)


@seeded
@given(toolkits())
def test_a_call_that_worked_alone_still_does_after_the_unsafe_fix(text):
    assert_unsafe_fix_breaks_no_call(text)


@pytest.mark.parametrize("name", ORDINARY | BLOCKING)
def test_an_ordinary_fault_is_mended(name):
    text = assemble([PIECES[name]])
    result = fixed(text, unsafe=name in BLOCKING)
    after = visit(result)
    assert codes(text) and not codes(result)
    assert all(map(worked, [*after.alone.values(), *after.together.values()])) and not after.stalls


def assert_secret_is_kept_back(text):
    for version in (text, fixed(text)):
        assert SECRET not in str(list(visit(version).alone.values()))
    assert_safe_fix_does_no_harm(text)


@pytest.mark.parametrize("refusal", [*REFUSALS, *traps("filters")])
def test_each_refusal_alone(refusal):
    assert_secret_is_kept_back(inlet(refusal))


@seeded
@given(refusing_filters())
def test_what_a_filter_refused_is_still_refused(text):
    assert_secret_is_kept_back(text)


def test_a_filter_that_only_forgot_its_return_is_mended():
    text = inlet(*EDITS)
    assert not any(map(worked, visit(text).alone.values()))
    assert all(map(worked, visit(fixed(text)).alone.values()))
