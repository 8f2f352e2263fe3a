"""Files as people save them, files that strain the analysis, and generated ones."""

import ast
import gc
import io
import re
import tokenize
import weakref
from collections import Counter

import pytest
from examples import FIXABLE, PYTHON_RULES
from hypothesis import given, settings
from hypothesis import strategies as st
from pyflakes import checker, messages
from support import fixed, sample, surface, tool

from owui_lint.lint import lint, tree_of
from owui_lint.python.source import Source, compile_error


def places(text):
    return [(finding.line, finding.code, finding.safety) for finding in lint(Source(text))]


def mixed(text):
    return "".join(line + ("\r\n" if len(line) % 2 else "\n") for line in text.split("\n")[:-1])


def tabs(text):
    return re.sub(r"(?m)^(    )+", lambda match: "\t" * (len(match[0]) // 4), text)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": tabs,
    "two spaces": lambda text: tabs(text).replace("\t", "  "),
    "form feed": lambda text: text.replace("\n\nclass ", "\n\f\nclass "),
    "no final newline": lambda text: text.rstrip("\n"),
}
# With these, lines break at other places, and blank ones are counted differently.
CHANGE_THE_LAYOUT = [SAVED["two spaces"], SAVED["form feed"]]
FAULTY = {code: rule.faulty for code, rule in FIXABLE.items()} | {"messy": sample("messy_tool")}


@pytest.mark.parametrize("text", FAULTY.values(), ids=FAULTY)
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_way_a_file_is_saved_changes_nothing(save, text):
    assert places(save(text)) == places(text)
    result, expected = fixed(save(text), unsafe=True), save(fixed(text, unsafe=True))
    if save in CHANGE_THE_LAYOUT:
        assert ast.dump(ast.parse(result)) == ast.dump(ast.parse(expected))
    else:
        assert result == expected


def test_mixed_endings_stay_with_their_lines():
    text = mixed(sample("messy_tool"))
    before, after = (whole.splitlines(keepends=True) for whole in (text, fixed(text, unsafe=True)))
    kept = {line.rstrip("\r\n") for line in before if line.strip()}
    assert places(text) == places(sample("messy_tool"))
    assert {line for line in after if line.rstrip("\r\n") in kept} <= set(before)


TERMS = "+".join(["q"] * 1000)
TOP = "import requests\nfrom pydantic import BaseModel, Field\nq = 'a'\n"
DOUBLING = "".join(f"class M{n + 1}(BaseModel):\n    a: M{n}\n    b: M{n}\n" for n in range(40))
STRAINS = {
    "a long sum": tool(f'return f"{{requests.get({TERMS})}} from main"', top=TOP),
    "a long default": tool("return a", f", a: str = {TERMS}", TOP),
    "a long condition": tool(f"if {TERMS}:\n    return q\nif q:\n    return q", top=TOP),
    "a long union": tool("return a", f", a: {'|'.join(['int'] * 1000)}", TOP),
    "a long valve": tool(
        "return q", top=TOP, members=f"class Valves(BaseModel):\n    a: str = Field({TERMS})"
    ),
    "a long chain of calls": tool("return requests" + ".get()" * 400, top=TOP),
    "a long elif": tool("if q: return 1\n" + "elif q: return requests.get(q)\n" * 200, top=TOP),
    "deep brackets": tool("return " + "[" * 90 + "{1}" + "]" * 90),
    "a chain of aliases": tool(
        "return a.get()", ", a: a900 = a900", "a0 = 1\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(900))
    ),
    "cycles": tool(
        "return a.get()",
        ", x: X = a, y: A = None",
        "a = b\nb = a\nX = list[X]\nclass A(B): pass\nclass B(A): pass",
    ),
    "models that double": tool("return q", ", a: M40", f"{TOP}class M0(BaseModel):\n    a: int\n{DOUBLING}"),
}


@pytest.mark.parametrize("text", STRAINS.values(), ids=STRAINS)
def test_strained_files_are_still_handled(text):
    text = text.replace("async def", "def")
    assert "OWU401" in [finding.code for finding in lint(Source(text), is_selected=lambda _: True)]
    found = surface(text)
    assert found["tools"] or found["unknown"]
    assert compile_error(fixed(text, unsafe=True)) is None


HEADERS = [
    "",
    '"""\ntitle: A\n"""\n',
    "# note\n'''\ntitle: A\nrequirements: requests\n'''  # end\n",
    '"""\nRequirements: requests\n"""\n',
]
VALVES = [
    "",
    "unit: str = 'C'",
    "token: str = ''  # secret",
    "unit: str = Field(\n            'C',  # scale\n        )",
]
PARAMETERS = [
    "",
    ", city: str",
    ", city: str, __user__",
    ", __user__, city: str",
    ", city: str = Field('é', description='A city.')",
]
DOCSTRINGS = [
    "pass",
    '"Do."',
    '"""Do.\n\nArgs:\n    city: A city,\n        or town.\n\nReturns:\n    Text.\n"""',
    "'''Do from config. :param city: A \"city\".'''",
    'r"""\nDo \\d.\n:param str city: A city.\n:return: Text.\n\nOnce.\n"""',
]
STATEMENTS = [
    "time.sleep(1)  # wait",
    "text = requests.get(\n    'u',  # where\n).text",
    "text = f'{self.m0()} é' + \"from main\"",
    "text = [self.m1() for _ in 'ab']",
    "text = self._helper()",
    "later = lambda: self.m0()",
    "__event_emitter__({'type': 'status', 'data': {'description': 'é'}}); text = 1",
    "text = self.valves['unit']",
]


@st.composite
def extensions(draw):
    def pick(choices):
        return draw(st.sampled_from(choices))

    text = pick(HEADERS) + "import time, requests\nfrom pydantic import BaseModel, Field\nclass Tools:\n"
    if valve := pick(VALVES):
        text += f"    class Valves(BaseModel):\n        {valve}\n"
    for number in range(draw(st.integers(2, 3))):
        body = [pick(DOCSTRINGS), *draw(st.lists(st.sampled_from(STATEMENTS), max_size=3)), "return 'a'"]
        text += (
            f"    {pick(['def', 'async def'])} m{number}(self{pick(PARAMETERS)}, *, "
            "__event_emitter__=None):\n"
        )
        text += "".join(f"        {line}\n" for line in "\n".join(body).split("\n"))
    text += "    def _helper(self):\n        return requests.post('u')\n"
    return pick([str, mixed, *SAVED.values()])(text)


def comments(text):
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


def undefined(text):
    return [m for m in checker.Checker(ast.parse(text)).messages if isinstance(m, messages.UndefinedName)]


def errors(text):
    return Counter(finding.code for finding in lint(Source(text)) if finding.rule.severity == "error")


def schemas(text):
    def bare(properties):
        return {name: {**schema, "description": ""} for name, schema in properties.items()}

    return [
        (s["name"], s["parameters"].get("required"), bare(s["parameters"]["properties"]))
        for s in surface(text)["tools"]
    ]


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(extensions(), st.booleans())
def test_fixes_keep_their_promises(text, unsafe):
    result = fixed(text, unsafe)
    assert compile_error(result) is None and not undefined(result)
    assert comments(result) == comments(text)
    assert set(re.findall(r"\r\n|\r|\n", result)) <= set(re.findall(r"\r\n|\r|\n", text))
    assert not errors(result) - errors(text)
    assert unsafe or schemas(result) == schemas(text)


@pytest.mark.parametrize("code", PYTHON_RULES)
def test_a_checked_tree_is_freed_without_the_collector(code):
    """A tree that waits for the collector makes a long run slower and larger."""
    source = Source(PYTHON_RULES[code].faulty)
    if tree := tree_of(source):
        calls = [weakref.ref(node) for node in ast.walk(tree) if isinstance(node, ast.Call)]
        gc.disable()
        try:
            lint(source, is_selected=lambda _: True, tree=tree)
            del tree, source
            assert not any(call() for call in calls)
        finally:
            gc.enable()
