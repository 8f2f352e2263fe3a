"""OWU306 and OWU312."""

import pytest
from declarations import IMPORTS, found, with_parameter
from support import assert_marked, codes

HELPERS = """
from datetime import date
from enum import Enum
class Unit(Enum):
    C = "C"
class Place(BaseModel):
    name: str
def name_of(place):
    return place.name
def decoded(value):
    return json.loads(value) if isinstance(value, str) else value
"""


@pytest.mark.parametrize(
    ("parameter", "body"),
    [
        ("city", "return repr(city)"),
        ("city=3", 'return f"{city}"'),
        ("city: Any", "return city + 1"),
        ("zone: str, city", 'return f"{zone}/{city}"'),
        ("city=None", 'return "Oslo" if city else ""'),
        ("city: Any", 'return f"{city}" + city["name"]'),
        ("city: list", "return repr(city)"),
        ("city: list", 'names = city\nreturn [one.get("name") for one in names]'),
        ("city: Optional[list[Any]] = None", "return [isinstance(one, dict) for one in decoded(city)]"),
    ],
)
def test_a_vague_type(parameter, body):
    assert len(found(with_parameter(parameter, body, IMPORTS + HELPERS), 306)) == 1


@pytest.mark.parametrize(
    ("parameter", "body"),
    [
        ('city="Oslo"', "return repr(city)"),
        ("city", 'return ""'),
        ("city", 'return f"in {city}" if city else ""'),
        ("city: Any", "return city.strip()"),
        ("city: Any", "return repr(city if isinstance(city, list) else json.loads(city.strip()[1:]))"),
        ("city: Any", "return int(city) + 1"),
        ("city: Any", 'return "in " + city if city is not None else ""'),
        ("city: list", 'city.append("Oslo")\nreturn f"{len(city)}"'),
        ("city: Any", "return repr(decoded(city))"),
        ("city: list", "return [one.strip() for one in city]"),
        ("city: list", 'return ", ".join(city)'),
        ("city: list[int]", "return repr(city)"),
    ],
)
def test_text_is_what_the_code_wants(parameter, body):
    assert not found(with_parameter(parameter, body, IMPORTS + HELPERS), 306)


def test_a_parameter_for_code_is_hidden_not_typed():
    (finding,) = found(with_parameter("city: Any = None", "return city.centre if city else ''"), 306)
    assert finding.remedy.endswith("hide it as '_city'")


def test_arguments_arrive_as_json():
    assert_marked('''
        from enum import Enum
        from pydantic import BaseModel
        class Unit(Enum):
            C = "C"
        class Place(BaseModel):
            name: str
        class Tools:
            async def run(self, unit: Unit, places: list[Place], checked: Place, built: Place):
                """Run.

                :param unit: A.
                :param places: B.
                :param checked: C.
                :param built: D.
                """
                built = Place(**built)
                first = checked["name"] if isinstance(checked, dict) else checked.name
                names = [place.name for place in places]  # OWU312
                return f"{first}{names}{built.name}" + unit.value  # OWU312
    ''')


@pytest.mark.parametrize(
    ("parameter", "body", "remedy"),
    [
        ("city: Place", "place = city\nreturn place.name", "Place(**city)"),
        ("city: Optional[Place] = None", "return name_of(city) if city else ''", "Place(**city)"),
        ("city: list[Place]", "return city[0].name", "Place(**"),
        ("city: Unit", "return city.value", "Unit(city)"),
        ("city: date", "return city.year", "date.fromisoformat(city)"),
        ("city: set[str]", "return str(city.union('a'))", "set(city)"),
    ],
)
def test_json_is_followed_to_its_use(parameter, body, remedy):
    (finding,) = found(with_parameter(parameter, body, IMPORTS + HELPERS), 312)
    assert remedy in finding.remedy


@pytest.mark.parametrize(
    "body",
    [
        'match city:\n    case dict():\n        return city["name"]\n'
        '    case Place():\n        return city.name\nreturn ""',
        'return city.name if hasattr(city, "name") else city["name"]',
        'try:\n    return city.name\nexcept AttributeError:\n    return city["name"]',
        "if isinstance(city, dict):\n    city = Place(**city)\nreturn city.name",
        'return city.get("name", "")',
    ],
)
def test_code_that_expects_json(body):
    assert not found(with_parameter("city: Place", body, IMPORTS + HELPERS), 312)


def test_showing_an_argument_is_no_wish_for_text():
    body = 'print(f"{str(city)}")\nreturn ", ".join(one.strip() for one in city)'
    assert codes(with_parameter("city", body)) == ["OWU306"]
