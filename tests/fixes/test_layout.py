"""When a plan can use a name, and where it can edit."""

import ast

import pytest

from owui_lint.lint import analysed
from owui_lint.plans.layout import ensure_import, exact_span
from owui_lint.plans.steps import AddImport, Withheld
from owui_lint.python.source import Source
from owui_lint.server.versions import NEWEST


def ask(question, top="", body="here()"):
    """Put a question about the call of `here`."""
    text = f"{top}\nclass Tools:\n    async def run(self, __user__=None):\n        {body}\n"
    with analysed(Source(text), ast.parse(text), NEWEST) as (ext,):
        return question(ext, ext.index.calls("here")[0])


def steps_for(path, **parts):
    return ask(lambda ext, call: ensure_import(ext, path, call), **parts)


@pytest.mark.parametrize(
    "parts",
    [{"top": "import os, asyncio"}, {"top": "import asyncio.tasks"}, {"body": "import asyncio; here()"}],
)
def test_a_name_that_is_there_needs_no_import(parts):
    assert steps_for("asyncio", **parts) == []


@pytest.mark.parametrize("top", ["", "if x:\n    from pydantic import Field", "from typing import *"])
def test_a_name_that_may_be_missing_is_imported(top):
    assert steps_for("pydantic.Field", top=top) == [AddImport("pydantic", "Field")]


@pytest.mark.parametrize(
    ("path", "parts", "reason"),
    [
        ("asyncio", {"top": "import trio as asyncio"}, "means something else"),
        ("asyncio", {"top": "import asyncio", "body": "asyncio = here()"}, "means something else"),
        ("asyncio", {"body": "here(); import asyncio"}, "further down"),
        ("pydantic.Field", {"top": "from dataclasses import *"}, "may come from"),
        ("configparser.ConfigParser", {}, "would rewrite"),
        ("asyncio", {"top": '"""title: A"""; x = 1'}, "no line"),
    ],
)
def test_an_import_that_would_mean_something_else_is_withheld(path, parts, reason):
    with pytest.raises(Withheld, match=reason):
        steps_for(path, **parts)


def test_code_that_an_f_string_echoes_is_not_edited():
    with pytest.raises(Withheld, match="f-string"):
        ask(exact_span, body='return f"{here()=}"')
