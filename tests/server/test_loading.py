"""What the rules on loading, packages and sure errors say, held against the server."""

from importlib import metadata

import pytest
from support import codes, tool

from owui_lint.maintain.package_table import module_paths, outermost_modules
from owui_lint.rules import RULES
from owui_lint.server import packages, versions
from owui_lint.server.packages import Origin


def test_the_table_has_the_pins_and_modules_of_the_installed_server():
    pinned = 0
    for distribution in metadata.distributions(
        path=[str(metadata.distribution("open-webui").locate_file(""))]
    ):
        name = packages.normalised(distribution.name)
        known = packages.installed(name, versions.NEWEST)
        # The tests' server leaves this pin out, and gets the package for another's sake.
        if known and known.origin is Origin.PINNED and name != "onnxruntime":
            pinned += 1
            assert (name, distribution.version) == (name, known.version)
            modules = outermost_modules(module_paths(distribution.files))
            assert modules <= set(packages.table().distributions[name].modules.split())
    assert pinned > 50


@pytest.mark.parametrize(
    "module",
    ["yaml", "numpy", "google.cloud.storage", "fpdf", "langchain", "nltk", "google.genai", "slugify"],
)
def test_an_import_fails_the_save_exactly_where_it_is_reported(server, module):
    text = tool('return ""', top=f"import {module}")
    assert (server.save(text) is None) == ("OWU107" in codes(text))


@pytest.mark.parametrize(
    ("code", "method", "arguments", "error"),
    [
        ("OWU421", "now", {}, "name 'json' is not defined"),
        ("OWU422", "city", {"text": "{"}, "cannot access local variable 'address'"),
        ("OWU423", "now", {}, "has no attribute '_zones'"),
        ("OWU424", "now", {}, "missing 1 required positional argument"),
    ],
)
def test_the_file_saves_and_the_call_raises(server, code, method, arguments, error):
    rule = RULES[code]
    assert error in server.call_tool(server.save(rule.faulty), method, **arguments)
    assert error not in server.call_tool(server.save(rule.corrected), method, **arguments)


def test_a_table_is_declared_once_in_a_process(server):
    rule = RULES["OWU013"]
    faulty, corrected = (text.replace("clock_visit", "saved_twice") for text in (rule.faulty, rule.corrected))
    assert [bool(server.save(text)) for text in (faulty, faulty, corrected)] == [True, False, True]


@pytest.mark.parametrize(("use", "is_saved"), [("Row", True), ("Row()", False)])
def test_a_postponed_annotation_fails_once_its_model_is_built(server, use, is_saved):
    top = f"from pydantic import BaseModel\nclass Row(BaseModel):\n    cells: List[int] = []\nROW = {use}"
    text = tool('return ""', top=top)
    assert bool(server.save(text)) == is_saved == ("OWU012" not in codes(text))
