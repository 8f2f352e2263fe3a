"""OWU431 and OWU520."""

import pytest
from handing import hook, reported


@pytest.mark.parametrize(
    ("tried", "final", "count"),
    [
        ("return self.ask()", "return 'failed'", 1),
        ("return self.ask()", "return", 1),
        ("return body", "return body", 0),
        ("return None", "return body", 0),
        ("text = self.ask(); return text", "return text.strip()", 0),
        ("return self.ask()", "if self.failed: return 'failed'", 0),
        ("self.ask()", "return body", 0),
    ],
)
def test_a_return_in_finally(tried, final, count):
    text = hook(f"if not body: return 'early'\ntry:\n    {tried}\nfinally:\n    {final}")
    assert len(reported("OWU431", text)) == count


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("if __task__ != TASKS.DEFAULT: return 'title'", "'if __task__:'"),
        ("print(1 if TASKS.DEFAULT == __task__ else 2)", "'if not __task__:'"),
        ("if __task__ and __task__ != TASKS.DEFAULT: return 'title'", None),
        ("if __task__:\n    if __task__ != TASKS.DEFAULT: return 'title'", None),
        ("task = __task__ or TASKS.DEFAULT\nif task != TASKS.DEFAULT: return 'title'", None),
        ("if __task__ != self.DEFAULT: return 'title'", None),
    ],
)
def test_a_comparison_with_the_default_task(body, remedy):
    text = "from open_webui.constants import TASKS\n" + hook(body, ", __task__=TASKS.DEFAULT")
    assert [finding.message.rpartition("write ")[2] for finding in reported("OWU520", text)] == (
        [remedy] if remedy else []
    )
