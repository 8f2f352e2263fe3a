"""What the arguments of tools and hooks are to the analysis."""

import ast

import pytest
from support import code

from owui_lint.extension.recognise import find_extensions
from owui_lint.python.index import Index
from owui_lint.python.source import Source
from owui_lint.server import versions


def described(expression, hook="pipe", before=""):
    text = code(f"""
        class {"Pipe" if hook == "pipe" else "Filter"}:
            class UserValves:
                pass
            async def {hook}(self, body, __user__, __metadata__, __event_emitter__, __task__=None):
                {before}
                return {expression}
    """)
    (ext,) = find_extensions(Source(text), Index(ast.parse(text)), versions.NEWEST)
    return sorted(value.describe() for value in ext.values.of(ext.hooks[hook].results[0]))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("body", ["a pipe's body, a dict"]),
        ("body['messages'][-1]", ["a message, a dict"]),
        ("next(reversed(body.get('messages', []))).get('content')", ["a list", "text"]),
        ("(__user__ or {})['name']", ["text"]),
        ("__user__['valves']", ["a UserValves object"]),
        ("__metadata__.get('files', 0)", ["None", "a list", "a number"]),
        ("__metadata__['another_filters_key']", ["an object"]),
        ("__task__", ["None", "text"]),
        ("__event_emitter__", ["None", "a function"]),
        ("await __event_emitter__({})", ["None"]),
    ],
)
def test_what_a_pipe_gets(expression, expected):
    assert described(expression) == expected


def test_an_inlet_always_has_an_emitter():
    assert described("__event_emitter__", "inlet") == ["a function"]


def test_what_the_file_stores_is_there_too():
    assert described("other['model']", before="other = body; body['model'] = 1") == ["a number", "text"]
