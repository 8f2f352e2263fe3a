"""OWU003 and OWU004."""

import pytest
from support import assert_marked, codes, findings, fixed, load, tool

from owui_lint.findings import Outcome
from owui_lint.server import loader


@pytest.mark.parametrize(
    "literal",
    [
        '"from main"',
        "'a' 'from utils b from apps'",
        'f"{1} from config"',
        'r"\\d from main"',
        '"""a\nfrom main"""',
        'b"from main"',
    ],
)
def test_protected_strings_keep_their_value(literal):
    text = f"VALUE = {literal}\n" + tool("return VALUE", members="_value = VALUE")
    assert codes(text) == ["OWU004"]
    assert load(loader.rewrite(fixed(text)))._value == load(text)._value


def test_rewriting_of_code_and_comments():
    assert_marked(
        tool(
            """
            # taken from config
            text = ("a"  # from main
                    "b")
            try:
                from configparser import ConfigParser  # OWU003
            except ValueError as config_error:
                raise KeyError(text) from config_error  # OWU003
            return text
            """,
            top="from utils.misc import get_last_user_message\nfrom utils.mine import helper  # OWU801",
        )
    )


@pytest.mark.parametrize(
    ("top", "is_fatal"),
    [
        ("from configparser import ConfigParser", True),
        ("try:\n    from configparser import ConfigParser\nexcept ImportError:\n    pass", False),
    ],
)
def test_a_rewritten_import_fails_the_save_unless_it_is_caught(top, is_fatal):
    (finding,) = findings(tool('return ""', top=top))
    assert (finding.outcome is Outcome.SAVE_FAILS) == is_fatal


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (tool('return ""').replace("Run.", "List the hosts from config."), "docstring"),
        ('"""\ntitle: Hosts from config\n"""\n' + tool('return ""'), "header"),
        (tool("""return f"{'from main'}" """), "cannot be split"),
    ],
)
def test_text_that_has_to_be_reworded(text, reason):
    (finding,) = findings(text)
    assert (finding.code, finding.safety) == ("OWU004", None)
    assert reason in finding.fix.reason and "'from the " in finding.remedy


def test_text_that_nobody_is_shown_is_left_alone():
    helper = 'def _hosts(self):\n    """Read them from config."""'
    assert (
        codes('"""\ntitle: Hosts\n\nThey come from config.\n"""\n' + tool('return ""', members=helper)) == []
    )


def test_executed_text_may_rely_on_the_rewriting():
    (finding,) = findings(tool('exec("from utils.misc import get_last_user_message"); return ""'))
    assert finding.safety == "unsafe"
