"""The rules' own examples, for the tests that hold for every rule."""

from functools import partial

from owui_lint.fixes.runner import fix_text
from owui_lint.lint import is_default, lint
from owui_lint.rules import RULES

# One rule is about an export, and has JSON as its example.
PYTHON_RULES = {code: rule for code, rule in RULES.items() if not rule.faulty.startswith(("[", "{"))}
FIXABLE = {code: rule for code, rule in PYTHON_RULES.items() if rule.has_fix}


def fixed_example(rule):
    """The faulty example after every fix, its own included if the rule is opt-in."""
    find = partial(lint, is_selected=lambda code: code == rule.code or is_default(code))
    return fix_text(rule.faulty, find, unsafe=True).text
