"""The releases that valve inputs and parameters need."""

import pytest
from declarations import PASSWORD, with_parameter, with_valves

from owui_lint.extension.server_use.declaration_needs import declaration_needs
from owui_lint.lint import analysed, parse_source
from owui_lint.python.source import Source
from owui_lint.server.versions import NEWEST


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        (with_valves(f'unit: str = Field("C", {PASSWORD})'), [((0, 6, 16), (0, 8, 0))]),
        (with_valves('unit: str = Field("C", input={"type": "color"})'), []),
        (with_valves('unit: str = Field("C", json_schema_extra=json.loads("{}"))'), []),
        (with_parameter("city: Optional[str] = None"), [((0, 5, 8), (0, 6, 11))]),
        (with_parameter("city: list[str] = None"), []),
    ],
)
def test_the_releases_that_get_a_declaration_wrong(text, releases):
    source = Source(text)
    with analysed(source, parse_source(source), NEWEST) as (ext,):
        assert [(need.broken_from, need.release) for need in declaration_needs(ext)] == releases
