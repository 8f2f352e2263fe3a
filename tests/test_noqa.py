"""A `# noqa` that is inserted lasts, and covers no more than it has to."""

import black
import pytest
from support import tool

from owui_lint.fixes.suppression import suppressed
from owui_lint.lint import lint
from owui_lint.noqa import without_suppressed
from owui_lint.python.source import Source

LONG = "x" * 50


def left(text):
    return without_suppressed(Source(text), lint(Source(text)))


@pytest.mark.parametrize(
    "text",
    [
        *(
            tool(body, top="import time")
            for body in (
                f'return str(time.sleep(1)) + "{LONG}"',
                f'return str(time.sleep(1), "{LONG}", "{LONG}")',
                f'return str([\n    time.sleep(1), "{LONG}", "{LONG}"\n])',
                f'return str([\n    1,\n    time.sleep(1) or "{LONG}" or "{LONG}",\n    2,\n])',
                f'time.sleep(len("{LONG}"),\n    )\nreturn ""',
                f'text = str(time.sleep(1)).strip().lower().replace(\n    "{LONG}", "{LONG}"\n).title()\n'
                "return text",
                'time.sleep(1); return ""',
                'if time.sleep(1): return "a"\nreturn ""',
                'return "a" + \\\n    str(time.sleep(1)) + \\\n    "b"',
            )
        ),
        tool('return ""', f", _{LONG}=1, _{LONG}y=2", keyword="def"),
        tool('return ""', f", *,\n        __user__, _{LONG}=1, _{LONG}y=2\n"),
    ],
)
def test_an_inserted_comment_survives_black(text):
    (finding,) = left(text)
    commented = suppressed(Source(text), finding)
    formatted = black.format_str(commented, mode=black.Mode())
    assert left(commented) == left(formatted) == []
    assert len(lint(Source(formatted))) == 1


def test_a_comment_on_one_item_leaves_the_others_alone():
    text = tool('return ""', ",\n        __usr__,\n        __reqest__,\n    ")
    first, second = left(text)
    assert [finding.line for finding in left(suppressed(Source(text), first))] == [second.line]
    assert [finding.line for finding in left(suppressed(Source(text), second))] == [first.line]


@pytest.mark.parametrize(("comment", "count"), [("# noqa: OWU402", 0), ("# noqa: OWU401", 1), ("# noqa", 1)])
def test_after_a_closing_bracket_only_a_named_rule_is_covered(comment, count):
    assert len(left(tool(f'time.sleep(\n    1,\n)  {comment}\nreturn ""', top="import time"))) == count
