"""OWU616 and OWU617."""

import asyncio

import pytest
from declarations import found, with_valves
from support import codes, load


@pytest.mark.parametrize(
    ("field", "remedy"),
    [
        ('unit: int = "3"', "write the int itself"),
        ('unit: bool = Field(default="False")', "write the bool itself"),
        ('unit: list[str] = "a,b"', "write the list itself"),
        ('unit: Optional[float] = os.getenv("UNIT", 1.5)', "float(os.getenv"),
        ('unit: bool = Field(os.environ.get("UNIT", False))', '.lower() == "true"'),
        ('unit: int = os.environ["UNIT"]', "int(os.getenv"),
        ("unit: int = 0.7", "annotate it as float"),
        ("unit: str = 30", "annotate the type"),
        ('unit: Literal["C", "F"] = "K"', "use one of them"),
    ],
)
def test_a_default_of_another_type(field, remedy):
    (finding,) = found(with_valves(field, body="return json.dumps([self.valves.unit])"), 616)
    assert remedy in finding.message


@pytest.mark.parametrize(
    "field",
    [
        "unit: float = 1",
        "unit: int = 1e3",
        "unit: bool = 0",
        'unit: bool = "true"',
        "unit: str = None",
        'unit: int = ""',
        'unit: int | str = "auto"',
        'unit: int = int(os.getenv("UNIT", "3"))',
        'unit: int = Field("3", validate_default=True)',
        'unit: int = "3"\nmodel_config = {"validate_default": True}',
        'unit: int = "3"\n@model_validator(mode="after")\ndef check(self):\n    return self',
        'unit: Literal["C", "F"] = "C"',
    ],
)
def test_defaults_that_do(field):
    assert codes(with_valves(field, body="return json.dumps([self.valves.unit])")) == []


@pytest.mark.parametrize(
    "body",
    [
        'return "unread"',
        "return int(self.valves.unit) + 1",
        'return f"/{self.valves.unit}/" if self.valves.unit else ""',
        "unit = self.valves.unit\nreturn float(unit)",
    ],
)
def test_code_that_copes_with_text(body):
    assert codes(with_valves('unit: int = os.getenv("UNIT", 3)', body=body)) == []


def test_text_is_no_switch():
    text = with_valves('unit: bool = "false"', body='return "on" if self.valves.unit else "off"')
    assert codes(text) == ["OWU616"]


@pytest.mark.parametrize(
    ("default", "remedy"),
    [
        ('bool(os.getenv("LOUD", True))', 'os.getenv("LOUD", "true")'),
        ('bool(os.environ.get("LOUD", default="0"))', 'os.getenv("LOUD", "false")'),
        ('Field(default=bool(os.getenv("UNIT")))', 'os.getenv("UNIT", "false")'),
        ('bool(os.getenv("API_KEY"))', None),
        ('bool(os.getenv("API_KEY", ""))', None),
        ('bool(int(os.getenv("LOUD", "0")))', None),
    ],
)
def test_bool_of_a_variable(default, remedy):
    messages = [finding.message for finding in found(with_valves(f"unit: bool = {default}"), 617)]
    assert [remedy in message for message in messages] == ([True] if remedy else [])


def test_bool_of_a_variable_outside_the_valves():
    assert codes(with_valves(body='loud = os.getenv("LOUD", "false")\nreturn bool(loud)')) == ["OWU617"]


SECRET = """
from pydantic import BaseModel
from pydantic_core import core_schema
class Secret(str):
    @classmethod
    def __get_pydantic_core_schema__(cls, source, handler):
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())
    def revealed(self):
        return self.upper()
class Tools:
    class Valves(BaseModel):
        word: Secret = {default}
    def __init__(self):
        self.valves = self.Valves()
    async def run(self) -> str:
        "Tell the word."
        return {read}
"""


@pytest.mark.parametrize(
    ("default", "read", "fails"),
    [
        ('"a"', "self.valves.word.revealed()", True),
        ('"a"', "Secret(self.valves.word).revealed()", False),
        ('"a"', "self.valves.word.upper()", False),
        ('Secret("a")', "self.valves.word.revealed()", False),
    ],
)
def test_plain_text_for_a_subclass_of_str(default, read, fails):
    text = SECRET.format(default=default, read=read)
    assert codes(text) == ["OWU616"] * fails
    if fails:
        with pytest.raises(AttributeError):
            asyncio.run(load(text).run())
    else:
        assert asyncio.run(load(text).run()) == "A"
