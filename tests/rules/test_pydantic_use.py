"""OWU618 and OWU619."""

import pytest
from declarations import (
    ACCEPTED_MODELS,
    FOR_PYDANTIC_1,
    IMPORTS,
    PYDANTIC,
    REFUSED_MODELS,
    found,
    result_of,
    safeties,
    with_valves,
)
from support import codes, findings, fixed

from owui_lint.findings import Outcome


@pytest.mark.parametrize(
    ("field", "code"),
    [*((field, "OWU618") for field in FOR_PYDANTIC_1), *((field, "OWU619") for field in REFUSED_MODELS)],
)
def test_what_pydantic_refuses(field, code):
    (finding,) = findings(with_valves(field, top=PYDANTIC))
    assert (finding.code, finding.outcome) == (code, Outcome.SAVE_FAILS)


@pytest.mark.parametrize("field", ACCEPTED_MODELS)
def test_what_it_takes(field):
    assert codes(with_valves(field, top=PYDANTIC)) == []


def test_the_import_decides_which_pydantic_it_is():
    field = 'unit: str = Option("C", regex="^C")'
    assert found(with_valves(field, top=IMPORTS + "from pydantic import Field as Option"), 618)
    assert not found(with_valves(field, top=IMPORTS + "from pydantic.v1 import Field as Option"), 618)


@pytest.mark.parametrize(
    ("top", "is_reported"),
    [
        ("from pydantic import BaseSettings", True),
        ("import pydantic\nclass Settings(pydantic.BaseSettings):\n    pass", True),
        ("try:\n    from pydantic import BaseSettings\nexcept ImportError:\n    BaseSettings = None", False),
        ("from pydantic_settings import BaseSettings", False),
    ],
)
def test_removed_names(top, is_reported):
    assert bool(found(with_valves(top=IMPORTS + top), 618)) == is_reported


def test_json_takes_no_arguments_for_dumps():
    (finding,) = findings(with_valves(body="if os.sep:\n    return self.valves.json(indent=2)\nreturn ''"))
    assert (finding.code, finding.outcome) == ("OWU618", Outcome.RAISES)
    assert codes(with_valves(body="return self.valves.json(exclude_none=True)")) == []


@pytest.mark.parametrize(
    ("pattern", "safety"),
    [('"^(C|K)$"', "safe"), ('"C"', "unsafe"), ('"^C|K"', "unsafe"), ('"^(?!K)"', None), ("os.sep", None)],
)
def test_regex_becomes_pattern(pattern, safety):
    text = with_valves(f'unit: str = Field("C", regex={pattern})')
    assert safeties(text, 618) == [safety]
    if safety:
        assert result_of(fixed(text, unsafe=True)) == "C"
