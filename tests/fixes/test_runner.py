"""Which fixes are applied together, and what becomes of one that breaks the file."""

from itertools import pairwise

import pytest

from owui_lint.findings import Outcome
from owui_lint.fixes.runner import apply, fix_text
from owui_lint.fixes.splice import Batch
from owui_lint.lint import Finding
from owui_lint.plans.steps import AddDefaults, AddImport, Await, Fix, MakeAsync, Part, Replace, Withheld
from owui_lint.python.source import Source, Span


def safe(*steps, needs=()):
    return Fix.proven("Mend", steps, because="a test says so", needs=needs)


def finding(fix):
    return Finding(1, 1, 1, 2, "OWU401", "a problem", "a remedy", Outcome.RAISES, fix)


def replacing(**replacements):
    """A linter whose findings all have one message, and replace letters."""

    def find(source):
        return [
            finding(safe(Replace(Span(place, place + 1), replacements[letter])))
            for place, letter in enumerate(source.text)
            if letter in replacements
        ]

    return find


def test_a_broken_fix_does_not_stop_others_with_its_message():
    result = fix_text("A\nB\nA\nA\nB\nA\n", replacing(A="1", B="("), unsafe=False)
    assert result.text == "1\nB\n1\n1\nB\n1\n"
    assert [(left.safety, "would not compile" in left.fix.reason) for left in result.remaining] == [
        (None, True)
    ] * 2


def test_of_two_fixes_that_break_the_file_together_one_is_applied():
    result = fix_text("f(A=1, B=2)\n", replacing(A="k", B="k"), unsafe=False)
    assert (result.text, len(result.remaining)) == ("f(k=1, B=2)\n", 1)


def test_a_fix_that_changes_nothing_is_withheld():
    (left,) = fix_text("A\n", replacing(A="A"), unsafe=False).remaining
    assert left.fix.reason == "the fix would change nothing"


def test_no_import_is_added_to_broken_code():
    with pytest.raises(Withheld, match="would not compile"):
        apply(Source("a\n"), [finding(safe(Replace(Span(0, 1), "("), AddImport("", "os")))])


def test_two_edits_to_one_signature_go_together():
    fixes = [safe(MakeAsync(Span(0, 10))), safe(AddDefaults(Span(0, 10), frozenset("a")))]
    assert apply(Source("def f(a): pass"), [*map(finding, fixes)])[0] == "async def f(a=None): pass"


def chain(length):
    parts = [Part([Await(Span(place, place + 1))]) for place in range(length)]
    for part, caller in pairwise([*parts, parts[0]]):
        part.needs.append(caller)
    return parts


def test_shared_parts_are_taken_once_even_in_a_cycle():
    batch = Batch()
    assert all(batch.add(safe(needs=[part])) for part in chain(3000))
    assert len(batch.steps) == 3000


def test_a_clash_in_a_shared_part_stops_every_fix_that_needs_it():
    batch, rival = Batch(), Replace(Span(9, 10), "x")
    assert batch.add(safe(rival))
    assert not any(batch.add(safe(needs=[part])) for part in chain(10))
    assert list(batch.steps) == [rival]


def test_a_fix_has_to_say_why_it_is_safe_or_unsafe():
    step = Replace(Span(0, 1), "x")
    with pytest.raises(ValueError, match="proof"):
        Fix.proven("Mend", [step], because="")
    with pytest.raises(ValueError, match="reason"):
        Fix.unsafe("Mend", [step], "")
