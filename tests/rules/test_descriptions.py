"""OWU301 to OWU305, and OWU915."""

import pytest
from declarations import documented, found, safeties, sent
from support import code, codes, findings, fixed, surface

FIELD = "from pydantic import Field"

SECTIONS = {
    "google": (
        "Look.\n\nArgs:\n    city (str): A city,\n        in English.\n\nReturns:\n    Text.\n",
        "Look. Returns: Text.",
    ),
    "numpy": (
        "Look.\n\nParameters\n----------\ncity : str\n    A city,\n    in English.\n\nNotes\n-----\nSlow.\n",
        "Look. Notes ----- Slow.",
    ),
    "flat bullets": (
        "Look.\nParameters:\n- city: A city, in English.\nReturns:\n- text\n",
        "Look. Returns: - text",
    ),
    "closed on its last line": ("Look.\n\nArgs:\n    city: A city, in English.", "Look."),
    "unknown entries stay": (
        "Look.\n\nArgs:\n    old: Gone.\n    city: A city, in English.\n",
        "Look. Args: old: Gone.",
    ),
    "above a return line": ("Look.\n\nArgs:\n    city: A city, in English.\n\n:return: Text.\n", "Look."),
    "below a return line": ("Look.\n\n:return: Text.\n\nArgs:\n    city: A city, in English.\n", "Look."),
    "type first": ("Look.\n\n:param str city: A city,\n    in English.\n", "Look."),
    "type after": ("Look.\n\n:param city (str): A city, in English.\n", "Look."),
    "space before the colon": ("Look.\n\n:param city : A city, in English.\n", "Look."),
    "a dash": ("Look.\n\n:param city - A city, in English.\n", "Look."),
    "a full-width colon": ("Look.\n\n:param city：A city, in English.\n", "Look."),
    "the long keyword": ("Look.\n\n:parameter city: A city, in English.\n", "Look."),
    "in mid-line": ("Look. :param city: A city, in English. :return: Text.", "Look."),
    "a heading over the fields": (
        "Look.\n\nArgs:\n:param city: A city, in English.\n\nOnce.\n",
        "Look. Once.",
    ),
    "a closing paragraph": ("Look.\n\n:param city: A city, in English.\n\nOnly once.\n", "Look. Only once."),
    "prose after the result": (
        "Look.\n:param city: A city, in English.\n:return: Text.\n\nOnly once.\n",
        "Look. Only once.",
    ),
}


@pytest.mark.parametrize(("docstring", "description"), SECTIONS.values(), ids=SECTIONS)
def test_every_word_reaches_the_model_after_a_fix(docstring, description):
    text = documented(docstring)
    assert len(codes(text)) == 1
    result = fixed(text)
    assert sent(result) == (description, {"city": "A city, in English."})
    assert codes(result, "0.10.2") == []


def test_a_type_that_adds_something_is_kept_as_words():
    result = fixed(documented("Look.\n\nArgs:\n    city (ISO code): A city.\n"))
    assert sent(result)[1] == {"city": "A city. (ISO code)"}


@pytest.mark.parametrize(
    "docstring",
    [
        "Look.\n\nArgs:\n    city: A city.\n    _key: Hidden.\n",
        "Look.\n\n:param str city: A city.\n:param str _key: Hidden.\n",
    ],
)
def test_no_param_line_for_a_field_or_a_hidden_name(docstring):
    text = documented(
        docstring, 'city: str = Field(..., max_length=9), _key: str = ""', "from pydantic import Field"
    )
    assert codes(text) and fixed(text, unsafe=True) == text


@pytest.mark.parametrize(
    "docstring",
    [
        "Look.\n\n:param city: A city,\nin English.\n:type city: str\n:return: "
        "Text,\n    or nothing.\n:raises KeyError: Never.\n",
        "Look.\n\n:param city: One of:\n\n- Oslo\n- Rome\n:param __user__: Ignored.\n",
        "Look.\n\nArgs:\n    city: A city.\n\n:param city: A city.\n",
    ],
)
def test_docstrings_that_are_fine(docstring):
    assert codes(documented(docstring)) == []


def test_a_types_docstring_describes_the_parameter():
    top = 'from enum import Enum\nclass City(Enum):\n    """A city."""\n    OSLO = "oslo"'
    text = documented("Look.", "city: City | None = None", top)
    assert (codes(text), sent(text)[1]) == ([], {"city": "A city."})


def test_wrapped_param_lines_are_lost_on_older_servers():
    text = documented("Look.\n\n:param city: A city,\n    in English.\n")
    assert (codes(text, "0.11.0"), codes(text, "0.11.1")) == (["OWU304"], [])
    assert ":param city: A city, in English.\n" in fixed(text, server="0.11.0")


def test_a_numpy_entry_for_two_parameters():
    docstring = """
        Move.

        Parameters
        ----------
        x, y : int
            In metres.
        name : str
            Of the piece.
    """
    text = documented(docstring, "x: int, y: int, name: str", body="return name")
    assert codes(text) == ["OWU301"]
    (spec,) = surface(fixed(text))["tools"]
    described = {name: schema["description"] for name, schema in spec["parameters"]["properties"].items()}
    assert described == {"x": "In metres.", "y": "In metres.", "name": "Of the piece."}


@pytest.mark.parametrize(
    ("entry", "parameter", "text"),
    [
        ("city (str): A city.", 'city: Literal["Oslo"]', "A city."),
        ("city (list): A city.", "city: Optional[List[str]] = None", "A city."),
        ("city (list of strings, optional): A city.", "city: list[str] = None", "A city."),
        ("city (int, default 3): A city.", "city: int = 3", "A city."),
        ("city (str, optional): A city.", "city: str", "A city. (str, optional)"),
        ("city (str): A city.", "city", "A city. (str)"),
    ],
)
def test_a_type_stays_only_if_it_says_more_than_the_signature(entry, parameter, text):
    before = documented(
        f"Look.\n\nArgs:\n    {entry}\n", parameter, "from typing import List, Literal, Optional"
    )
    assert sent(fixed(before)) == ("Look.", {"city": text})


def test_an_injected_argument_leaves_no_heading_behind():
    docstring = "Look.\n\nArgs:\n    city: A city.\n    __user__ (dict): Who asks.\n"
    result = fixed(documented(docstring, "city: str, __user__: dict = None"))
    assert sent(result) == ("Look.", {"city": "A city."})
    assert ":param __user__: Who asks." in result


SECTION = "Look.\n\nArgs:\n    city: A city.\n"
WITHHELD = {
    "two literals": (documented(SECTION).replace('"""Look', '"See. " """Look'), 301),
    "escaped line breaks": (documented(SECTION.replace("Look.", "Look.\\nTwice.")), 301),
    "nothing else to say": (documented("Args:\n    city: A city.\n"), 301),
    "a field in mid-line": (documented(f"{SECTION}\nIt is quick. :return: Text.\n"), 301),
    "words that the server rewrites": (
        documented(SECTION.replace("city.", "city from\n        config.")),
        301,
    ),
    "two lines for one name": (documented("Look.\n:param str city: A.\n:param city - B.\n"), 303),
    "a wrong name": (documented("Look.\n:param town: A city.\n"), 303),
    "an inline line for a Field": (
        documented("Look. :param city: A city.", "city: str = Field()", FIELD),
        303,
    ),
    "a field inside the prose": (documented("Look.\n:param city: A city.\n\nSee :return for more.\n"), 304),
    "a text that would be cut": (
        documented(
            "Look.\n:param zone: A zone. :param __id__: Its id.\nAs IANA has it. :param city: A city.\n",
            "zone: str, city: str",
        ),
        303,
    ),
}


@pytest.mark.parametrize(("text", "number"), WITHHELD.values(), ids=WITHHELD)
def test_docstrings_that_are_left_to_their_author(text, number):
    assert safeties(text, number) == [None]


@pytest.mark.parametrize(
    "text",
    [
        documented(SECTION, body="return self.run.__doc__"),
        documented(SECTION, top="from lib import parsed").replace(
            "    async def", "    @parsed\n    async def"
        ),
    ],
)
def test_a_docstring_that_code_may_read_changes_only_on_request(text):
    assert safeties(text, 301) == ["unsafe"]


@pytest.mark.parametrize(
    "line",
    [
        ":param city: A city (with :param zone: given, :param city: is needed too).",
        ":param city: A city. :param zone: narrows it down.",
        ":param city: A city, unlike `:param town:`.",
    ],
)
def test_a_param_line_may_speak_of_another(line):
    assert codes(documented(f"Look.\n\n{line}\n:param zone: A zone.\n", "city: str, zone: str")) == []


@pytest.mark.parametrize(("first", "safety"), [("A city.", "safe"), ("A city, or else", "unsafe")])
def test_two_fields_on_one_line(first, safety):
    text = documented(f"Look.\n\n:param city: {first} :param zone: A zone.\n", "city: str, zone: str")
    assert safeties(text, 303) == [safety]
    assert sent(fixed(text, unsafe=True))[1] == {"city": first, "zone": "A zone."}


def test_the_word_param_in_the_description():
    text = documented("Look. (If unsure, leave :param city: empty.)\n\n:param city: A city.\n")
    (finding,) = findings(text)
    assert (finding.code, finding.safety, finding.remedy) == (
        "OWU303",
        None,
        "write 'city' without the colons here",
    )
    assert sent(text.replace("leave :param city:", "leave city"))[0] == "Look. (If unsure, leave city empty.)"


@pytest.mark.parametrize(
    ("docstring", "parameters"),
    [
        ("Look.\n\n:param town: A city.\n", 'city: str = Field(..., description="A city.")'),
        ("Look.\n\n:param city: A city.\n:param zone: No longer there.\n", "city: str"),
    ],
)
def test_a_stale_line_is_harmless_where_all_is_described(docstring, parameters):
    assert codes(documented(docstring, parameters, FIELD)) == []


def test_a_misnamed_line_is_one_finding_with_the_name_that_was_meant():
    (finding,) = findings(documented("Look.\n\n:param citty: A city.\n"))
    assert finding.remedy == "if it is meant for 'city', write ':param city: text'"


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ("pass", "has no docstring"),
        ('city = city.title(); """Look."""', "is not its first statement"),
        ('f"""Look at {city}."""', "an f-string is not a docstring"),
        ('""":param city: A city."""', "a blank description"),
    ],
)
def test_no_description(first, words):
    text = code(f"""
        class Tools:
            async def run(self, city: str):
                {first}
                return city
    """)
    (finding,) = found(text, 302)
    assert words in finding.message


@pytest.mark.parametrize(
    ("docstring", "parameters", "is_guessed_at"),
    [
        ("Look up the weather.", "city: str", True),
        ("Look.\n\n:return: The weather of a city.\n", "city: str = ''", True),
        ("Look at a city.\n\n:param zone: A zone.\n", "city: str, zone: str", True),
        ("Look up the weather of cities.", "city_id: str, cities: str = ''", True),
        ("Look up the weather of a city.", "city: str", False),
        ("Look up the weather of a city.", "cityId: str", False),
        ("Look up the weather.", "search_query: str", False),
        ("Look up the weather.", "city: str = 'Oslo'", False),
        ("Look up the weather.", "city: bool", False),
        ('Say which in "city".\n\n:param zone: A zone.\n', "city: str, zone: str", False),
    ],
)
def test_a_parameter_without_a_line(docstring, parameters, is_guessed_at):
    text = documented(docstring, parameters, body='return ""')
    assert codes(text) == (["OWU305"] if is_guessed_at else [])
    assert is_guessed_at or found(text, 915)


def test_the_other_tools_set_the_standard():
    other = documented("Look.\n\n:param city: A city.\n").replace("run", "other").partition("Tools:\n")[2]
    assert codes(documented("Look at a city.") + other) == ["OWU305"]


def test_a_field_is_asked_for_its_own_description():
    (finding,) = findings(documented("Look.\n:return: Text.\n", "city: str = Field(max_length=9)", FIELD))
    assert finding.remedy == "add description=\"text\" to the Field of 'city'"


@pytest.mark.parametrize(
    ("docstring", "parameters"),
    [
        ("Create an issue.", "project_key: str"),
        ("Ask the user.", "answers: list[str]"),
        ("Look.", "keywords: str"),
        ("Draw.\n\n:param city: A city.\n", "city: str, x_label: str = ''"),
    ],
)
def test_a_name_or_type_that_says_enough(docstring, parameters):
    text = documented(docstring, parameters, body='return ""')
    assert (codes(text), len(found(text, 915))) == ([], 1)


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Note: __user__ is injected.", []),
        ("Note: __user__ is injected.\nNever call this twice.", ["OWU304"]),
    ],
)
def test_a_note_on_injected_arguments_is_not_for_the_model(note, expected):
    assert codes(documented(f"Look.\n\n:param city: A city.\n:return: Text.\n\n{note}\n")) == expected
