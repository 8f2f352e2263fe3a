"""OWU0xx and OWU1xx."""

import sys

import pytest
from support import assert_marked, codes, findings, fixed, load, tool

from owui_lint.lint import lint
from owui_lint.python.source import Source
from owui_lint.server import frontmatter, loader

BODY = tool('return ""', top="import httpx, bs4")
HEADER = "title: Clock\nrequirements: httpx\n"


def check(text):
    return lint(Source(text))


@pytest.mark.parametrize(
    "top",
    [
        f'# A comment\n"""\n{HEADER}"""\n',
        f'#!/usr/bin/env python\n\n"""\n{HEADER}"""  # stays\n',
        f'\n"""\n{HEADER}"""\n',
        f'import os\n"""\n{HEADER}"""\n',
        f"'''\n{HEADER}'''\n",
        f'r"""\n{HEADER}"""\n',
        f'"""{HEADER}"""\n',
        f'"""\\\n{HEADER}"""\n',
        f'"""{HEADER.rstrip()}"""\n',
        f'\f"""\n{HEADER}"""\n',
    ],
)
def test_hidden_header_is_moved_to_the_top(top):
    (finding,) = check(top + BODY)
    assert (finding.code, finding.safety) == ("OWU101", "safe")
    assert "'httpx'" in finding.message and finding.fix.note == "the server will now install httpx"
    result = fixed(top + BODY)
    assert frontmatter.read(result) == {"title": "Clock", "requirements": "httpx"}
    assert result.count("#") == top.count("#")


@pytest.mark.parametrize(
    ("entry", "safety"),
    [
        ("requirements: beautifulsoup4>=4", "safe"),
        ("requirements: httpx, numpy", "unsafe"),
        ("requirements: json", "unsafe"),
        ("requirements: httpx>=1,<2", None),
        ("required_open_webui_version: 0.6.0", "safe"),
        ("required_open_webui_version: 99.0.0", "unsafe"),
        ("required_open_webui_version: v0.6.0", "unsafe"),
        ('description: has """ inside', None),
    ],
)
def test_safety_of_switching_a_header_on(entry, safety):
    (finding,) = check(f"'''\ntitle: Clock\n{entry}\n'''\n{BODY}")
    assert finding.safety == safety


@pytest.mark.parametrize(
    "top",
    [
        "",
        '"""Tell the time."""\n',
        '# Notes\n"""\nThe API gives these fields.\n\nEach record has:\nid: a number\ntitle: its name\n"""\n',
        '"""  \n  title: Clock\n  requirements: httpx[http2]>=0.27, git+https://example.org/a.git,\n"""\n',
        '"""\ntitle: Clock\nRequirements: a running server and an API key\n"""\n',
        '"""\ntitle: Clock\nrequirements:\nversion: 1\n"""\n',
    ],
)
def test_headers_that_are_fine(top):
    assert check(top + BODY) == []


@pytest.mark.parametrize(
    ("written", "code", "meant"),
    [
        ("Requirements: httpx\n", "OWU102", "httpx"),
        ("requirements : httpx\n", "OWU102", "httpx"),
        ("requirements: httpx", "OWU102", "httpx"),
        ("requirements: httpx,\n    bs4\n", "OWU102", "httpx, bs4"),
        ("requirements:\n  - httpx>=1,<2\n  - bs4\n", "OWU102", "httpx>=1, httpx<2, bs4"),
        ("requirements: httpx\nversion: 1\nrequirements: bs4\n", "OWU102", "httpx, bs4"),
        ("requirements: httpx bs4\n", "OWU103", "httpx, bs4"),
        ('requirements: ["httpx", "bs4"]\n', "OWU103", "httpx, bs4"),
        ("requirements: httpx[a,b]>=1\n", "OWU103", "httpx[a]>=1, httpx[b]>=1"),
        ("requirements: httpx, asyncio\n", "OWU104", "httpx"),
        ("requirements: None\n", "OWU104", None),
    ],
)
def test_requirements_are_repaired(written, code, meant):
    text = f'"""\ntitle: Clock\n{written}"""\n{BODY}'
    assert codes(text) == [code]
    assert frontmatter.read(fixed(text)).get("requirements") == meant


@pytest.mark.parametrize("value", ["httpx  # the client", "pip install httpx", "httpx 0.27"])
def test_unclear_requirements_are_not_guessed(value):
    (finding,) = findings(f'"""\ntitle: Clock\nrequirements: {value}\n"""\n{BODY}')
    assert (finding.code, finding.safety) == ("OWU103", None)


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
    "text",
    [
        tool("return await self.other()", keyword="def"),
        tool("yield 1\nreturn 2"),
        tool("return dict(a=1, a=2)"),
        tool("break"),
        tool("return *self._items"),
        tool('return ""', top="import os\nfrom __future__ import annotations"),
    ],
)
def test_code_that_parses_but_does_not_compile(text):
    assert "OWU001" in codes(text)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="3.11 cannot parse these")
@pytest.mark.parametrize(
    ("statement", "is_new"),
    [
        ('x = f"{d["a"]}"', True),
        ("x = f\"{'\\n'.join(d)}\"", True),
        ("x = f'{d +\n1}'", True),
        ("type X = int", True),
        ("def f[T](a: T): pass", True),
        ("x = f\"{d['a']}\\n\"", False),
        ('x = f"""{d["a"]}\n{d +\n1}"""', False),
        ("x = 'a' f\"{d['#']:>{d}}\" 'b'", False),
        ("x = f\"{f'{d}'}\"", False),
        ("x = f'{d:>{d + 1}}'", False),
        ('x = f"{d:{d["a"]}}"', True),
        ('x = f"{d["a"].name}"', True),
        ("x = f\"{f'{d['a']}'}\"", True),
    ],
)
def test_syntax_that_only_312_accepts(statement, is_new):
    assert codes(tool('return ""', top=f"d = 0\n{statement}")) == (["OWU010"] if is_new else [])


def test_guarded_loading_faults_are_left_alone():
    top = """
        from pathlib import Path
        HERE = Path(__file__).read_text()
        try:
            from .local import thing
        except ImportError:
            thing = None
    """
    members = """
        @property
        def _ready(self):
            if thing:
                raise ValueError("only sometimes")
    """
    assert_marked(tool("return str(Path(__file__).parent)", ", __user__=None", top, members))
