"""OWU309, OWU311 and OWU313 to OWU317."""

import pytest
from declarations import IMPORTS, documented, found, result_of, safeties, with_parameter
from support import codes, findings, fixed, surface

from owui_lint.findings import Outcome

OSLO = 'city: str = Field("Oslo", description="A city.")'


def test_a_simple_field_default_keeps_its_schema():
    top = "from pydantic import Field"
    text = documented("Look.", 'city: str = Field("Oslo", description="A city.")', top)
    assert "= Field" not in fixed(text)
    assert surface(fixed(text))["tools"][0]["parameters"] == surface(text)["tools"][0]["parameters"]
    bounded = documented("Look.", 'city: str = Field("Oslo", description="A city.", max_length=9)', top)
    assert codes(bounded) == ["OWU309"] and fixed(bounded, unsafe=True) == bounded


@pytest.mark.parametrize("parameter", [OSLO, 'city: str = Field(default="Oslo")'])
def test_the_default_arrives_after_the_fix(parameter):
    result = fixed(documented("Look at a city.", parameter, "from pydantic import Field"))
    assert result_of(result) == "Oslo"
    assert "Field" not in result


def test_no_param_line_without_a_docstring():
    assert safeties(documented("", OSLO, IMPORTS), 309) == [None]


@pytest.mark.parametrize(
    ("body", "is_reported"),
    [
        ("return city.title()  # FieldInfo", True),
        ("if isinstance(os.sep, FieldInfo):\n    return ''\nreturn city.title()", True),
        ("return ''", False),
        ("return city.default if isinstance(city, FieldInfo) else city", False),
        ("if not isinstance(city, str):\n    city = 'Oslo'\nreturn city", False),
        ("return getattr(city, 'default', city)", False),
        ("return plain(city)", False),
    ],
)
def test_code_that_expects_a_field_info(body, is_reported):
    top = (
        f"{IMPORTS}from pydantic.fields import FieldInfo\n"
        "def plain(value):\n    return value.default if isinstance(value, FieldInfo) else value"
    )
    assert len(found(documented("Look.", OSLO, top, body), 309)) == is_reported


@pytest.mark.parametrize(
    ("parameter", "code", "outcome"),
    [
        (OSLO, "OWU311", Outcome.MODEL_MISLED),
        ("city: str, *more, **rest", "OWU313", Outcome.MODEL_MISLED),
        ("city: str, /", "OWU313", Outcome.CALL_FAILS),
        ("city: str, _key: str", "OWU315", Outcome.CALL_FAILS),
        ("city: str, _key: str = Field('')", "OWU315", Outcome.SAVE_FAILS),
        ("city: str, model_config: str = ''", "OWU316", Outcome.SAVE_FAILS),
        ("city: Optional[str]", "OWU317", Outcome.MODEL_MISLED),
    ],
)
def test_signatures(parameter, code, outcome):
    reported = [(one.code, one.outcome) for one in findings(with_parameter(parameter))]
    assert [pair for pair in reported if pair[0] != "OWU305"] == [(code, outcome)]


@pytest.mark.parametrize("parameter", ["city: str, **_rest", "city: str, _key: str = ''", "*, city: str"])
def test_signatures_that_work(parameter):
    assert codes(with_parameter(parameter)) == []


def test_null_is_sent_before_schemas_are_cleaned():
    assert codes(with_parameter("city: Optional[str]"), "0.8.5") == []


@pytest.mark.parametrize(
    ("parameters", "is_reported"), [("", True), ("body", True), ("text: str", True), ("this, body", False)]
)
def test_a_hook_without_self(parameters, is_reported):
    text = f'"""\ntitle: A\n"""\nclass Filter:\n    def inlet({parameters}):\n        return {{}}\n'
    assert len(found(text, 314)) == is_reported
