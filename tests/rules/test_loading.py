"""OWU001, OWU002, OWU008 to OWU011 and OWU013."""

import sys

import pytest
from support import assert_marked, codes, findings, fixed, tool

from owui_lint.findings import Outcome
from owui_lint.python.source import BOM

BODY = tool('return ""')


@pytest.mark.parametrize(
    "text",
    [
        tool("return await self.other()", keyword="def"),
        tool("yield 1\nreturn 2"),
        tool("return dict(a=1, a=2)"),
        tool("break"),
        tool("for _ in ():\n    pass\nelse:\n    continue"),
        tool("from os import *"),
        tool("size = 1\nglobal size"),
        tool("nonlocal size"),
        tool("yield from ()"),
        tool("pass", ", a=1, a=2"),
        tool('return ""', top="return"),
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
    assert codes(tool('return ""', top=f"d = eval(input())\n{statement}")) == (["OWU010"] if is_new else [])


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


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"```python\n{BODY}```\n", 1),
        (f"{BODY}```\n", 5),
        (f"Here's the tool:\n\n``` py\n{BODY}```\nPaste it in.\n", 3),
    ],
)
def test_a_pasted_fence_is_named(text, line):
    (finding,) = findings(text)
    assert (finding.code, finding.line) == ("OWU001", line) and "Markdown fence" in finding.message


def test_a_fence_in_a_string_is_not_blamed():
    (finding,) = findings(f'a = = 1\nPROMPT = """\n```json\n{{}}\n```\n"""\n{BODY}')
    assert finding.line == 1 and "SyntaxError" in finding.message


@pytest.mark.parametrize(
    ("requirements", "safety"), [("httpx", "safe"), ("qrcodegen", "unsafe"), ("open-webui", None)]
)
def test_removing_the_byte_order_mark_switches_the_header_on(requirements, safety):
    text = f'"""\ntitle: Clock\nrequirements: {requirements}\n"""\n{BODY}'
    assert [finding.safety for finding in findings(BOM + text) if finding.code == "OWU002"] == [safety]
    assert fixed(BOM + text, unsafe=True) == (text if safety else BOM + text)


@pytest.mark.parametrize(("top", "outcome"), [("", Outcome.RAISES), ("from . import a", Outcome.SAVE_FAILS)])
def test_relative_imports_are_one_finding(top, outcome):
    text = tool("from .b import c\nfrom .d import e\nreturn c + e", ", __user__=None", top)
    assert [(finding.code, finding.outcome) for finding in findings(text)] == [("OWU008", outcome)]


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("", "return open(__file__).read()"),
        ("SOURCE = __file__", "return open(SOURCE).read()"),
        ("from pathlib import Path\nSOURCE = Path(__file__)", "return SOURCE.read_text()"),
    ],
)
def test_the_file_is_gone_in_a_call(top, body):
    assert "OWU009" in codes(tool(body, top=top))


@pytest.mark.parametrize(
    ("body", "default", "is_reported"),
    [
        ("if not self.valves.key: raise ValueError('no key')", "''", True),
        ("if self.valves.key: return 1\n    raise ValueError('no key')", "None", True),
        ("if not self.valves.key: raise ValueError('no key')", "'a'", False),
        ("if self.valves.key: raise ValueError('a key')", "''", False),
        ("for _ in range(id(self)): return 1\n    raise ValueError('none')", "''", False),
        ("try: return 1\n    except KeyError: raise ValueError('lost')", "''", False),
    ],
)
def test_a_property_that_raises_on_a_new_instance(body, default, is_reported):
    members = f"""
class Valves(BaseModel):
    key: str | None = {default}
def __init__(self):
    self.valves = self.Valves()
@property
def _client(self):
    {body}
"""
    text = tool('return ""', top="from pydantic import BaseModel", members=members)
    assert ("OWU011" in codes(text)) == is_reported


def test_tools_cannot_be_a_model():
    text = tool('return ""', ", __user__=None", "from pydantic import BaseModel")
    assert "OWU011" in codes(text.replace("class Tools:", "class Tools(BaseModel):"))


@pytest.mark.parametrize(
    ("before", "options", "is_reported"),
    [
        ("", "", True),
        ("", "__table_args__ = (Index('a', 'id'),)", True),
        ("", "__table_args__ = {'schema': 'a'}", True),
        ("", "__table_args__ = (Index('a', 'id'), {'extend_existing': True})", False),
        ("", "__table_args__ = dict(keep_existing=True)", False),
        ("OPTIONS = {}", "__table_args__ = OPTIONS", False),
        ("Base.metadata.remove(Base.metadata.tables['visit'])", "", False),
        ("from sqlalchemy.orm import declarative_base\nBase = declarative_base()", "", False),
    ],
)
def test_a_table_on_the_server_s_base(before, options, is_reported):
    imports = "from open_webui.internal.db import Base\nfrom sqlalchemy import Index"
    top = f"{imports}\n{before}\nclass Visit(Base):\n    __tablename__ = 'visit'\n    {options}"
    assert ("OWU013" in codes(tool('return ""', top=top))) == is_reported
