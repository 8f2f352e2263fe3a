"""OWU610 to OWU613."""

import pytest
from declarations import IMPORTS, found, with_user_valves, with_valves
from support import codes, findings

from owui_lint.findings import Outcome


@pytest.mark.parametrize(
    ("field", "remedy"),
    [
        ("unit: str", "add '= \"\"'"),
        ("unit: Optional[int]", "add '= None'"),
        ('unit: int = Field(..., description="A unit.")', "write Field(default=0)"),
    ],
)
def test_a_required_valve_fails_the_save_if_init_builds_it(field, remedy):
    (finding,) = findings(with_valves(field))
    assert (finding.code, finding.outcome, finding.remedy) == ("OWU610", Outcome.SAVE_FAILS, remedy)


def test_a_required_valve_that_only_the_server_builds():
    (finding,) = findings(with_valves("unit: str\nother: str", members="valves = None"))
    assert "'unit', 'other', so every chat fails until it is set" in finding.message
    (finding,) = findings(with_user_valves('return ""', field="unit: str"))
    assert "for a user who has not set it" in finding.message


@pytest.mark.parametrize(
    "field",
    [
        'unit: Annotated[str, Field(default="C")]',
        "unit: list = Field(default_factory=list)",
        'unit: str\n@model_validator(mode="before")\ndef fill(cls, got):\n    return {"unit": "C", **got}',
    ],
)
def test_other_ways_to_a_default(field):
    assert codes(with_valves(field)) == []


@pytest.mark.parametrize(
    ("field", "outcome"),
    [
        ('unit: str = Field("C", alias="UNIT")', Outcome.SETTING_LOST),
        ("unit: Optional[SecretStr] = None", Outcome.SETTING_LOST),
        ('unit: str = "C"\n_scale: int = 1', Outcome.SETTING_LOST),
        ('unit: str = "C"\n_scale: int = Field(1)', Outcome.SAVE_FAILS),
    ],
)
def test_valves_that_keep_no_value(field, outcome):
    assert [(one.code, one.outcome) for one in findings(with_valves(field))] == [("OWU611", outcome)]


@pytest.mark.parametrize(
    "settings", ['model_config = {"populate_by_name": True}', "class Config:\n    populate_by_name = True"]
)
def test_an_alias_beside_the_name(settings):
    assert codes(with_valves(f'unit: str = Field("C", alias="UNIT")\n{settings}')) == []


@pytest.mark.parametrize(
    "field", ['unit: any = "C"', 'unit: Missing = "C"', 'unit: str = "C",', 'unit = "C"', 'unit = Field("C")']
)
def test_malformed_fields(field):
    assert [code for code in codes(with_valves(field)) if code.startswith("OWU6")] == ["OWU612"]


def test_a_method_hides_a_type_where_annotations_are_postponed():
    text = with_valves("unit: Optional[dict] = None\ndef dict(self, *args, **options):\n    return {}")
    assert (codes(text, "0.9.5"), codes(text, "0.9.6")) == ([], ["OWU612"])


def test_the_remedy_names_the_type_of_the_default():
    (finding,) = found(with_valves("unit = Field(default=3)"), 612)
    assert finding.remedy == "write 'unit: int = ...'"


@pytest.mark.parametrize(("field", "expected"), [('unit: str = "C"', ["OWU613"]), ("pass", [])])
def test_a_plain_class(field, expected):
    text = with_valves(field, body='return ""', top=IMPORTS).replace("Valves(BaseModel)", "Valves")
    assert codes(text) == expected
