"""What each kind of step does to its code."""

import black
import pytest

from owui_lint.fixes.splice import splice
from owui_lint.plans import steps
from owui_lint.plans.steps import Withheld
from owui_lint.python.source import Source, Span


def edited(code, kind, *fields, **named):
    return splice(Source(code), [kind(Span(0, len(code)), *fields, **named)])


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        ("def f(a): ", [steps.MakeAsync], "async def f(a): "),
        ("def f(a, b: int, c): ", [steps.AddDefaults, frozenset("bc")], "def f(a, b: int = None, c=None): "),
        ("f()", [steps.Await, True], "(await f())"),
        ("f()", [steps.Surround, "dict(", ")"], "dict(f())"),
        ("f(x for x in y)", [steps.ToThread], "await asyncio.to_thread(f, (x for x in y))"),
        ("f(\n  a,  # é\n)", [steps.ToThread], "await asyncio.to_thread(\n  f,\n  a,  # é\n)"),
        ("time.sleep(1)", [steps.AsyncSleep], "await asyncio.sleep(1)"),
        ("to_thread(f, a, b=1)", [steps.OutOfThread], "f(a, b=1)"),
        ("to_thread(\n  f,\n  a,\n)", [steps.OutOfThread], "f(\n  a,\n)"),
        ("to_thread(lambda: f(a))", [steps.OutOfThread], "f(a)"),
        ("run(None, f)", [steps.OutOfThread, 1], "f()"),
        ("run(None, partial(f, a, k=1))", [steps.OutOfThread, 1, True], "f(a, k=1)"),
        ("run(None, partial(f, a, k=1), b)", [steps.OutOfThread, 1, True], "f(a, b, k=1)"),
        ("f()", [steps.AddKeyword, "k", "'#'"], "f(k='#')"),
        ("f(\n  a,  # é\n)", [steps.AddKeyword, "k", "1"], "f(\n  a,  # é\n  k=1,\n)"),
        ("'a'", [steps.WrapInField, "k", "1"], "Field(default='a', k=1)"),
        ("v['a']", [steps.ToAttribute, "a"], "v.a"),
        ("v.get('a')", [steps.ToGetattr], "getattr(v, 'a', None)"),
        ("from a import x, y", [steps.MoveImport, "y", "b", ""], "from b import y\nfrom a import x"),
    ],
)
def test_edit(before, step, after):
    assert edited(before, *step) == after


@pytest.mark.parametrize(
    ("code", "step", "reason"),
    [
        ("f(", [steps.Await], "cannot edit"),
        ("a.b", [steps.ToThread], "has changed"),
        ("a, b", [steps.Await], "needs its parentheses"),
        ("\fdef f(): ", [steps.MakeAsync], "layout"),
        ("v[  # why\n'a']", [steps.ToAttribute, "a"], "comment"),
    ],
)
def test_an_edit_that_cannot_be_made_is_withheld(code, step, reason):
    with pytest.raises(Withheld, match=reason):
        edited(code, *step)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ('Field(default="", description="A key.")', steps.AddKeyword),
        (f'Field(\n        default="", description="{"A key. " * 7}"\n    )', steps.AddKeyword),
        ('os.getenv("THE_KEY_OF_THE_SERVICE", "")', steps.WrapInField),
    ],
)
def test_a_line_that_grows_too_long_is_broken_as_black_would(value, kind):
    head = "class Valves:\n    key: str = "
    text = f"{head}{value}\n"
    step = kind(Span(len(head), len(text) - 1), "json_schema_extra", '{"input": {"type": "password"}}')
    result = splice(Source(text), [step])
    assert "password" in result
    assert [black.format_str(each, mode=black.Mode()) for each in (text, result)] == [text, result]
