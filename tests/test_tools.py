"""OWU2xx and OWU3xx."""

import pytest
from support import assert_marked, code, codes, findings, fixed, surface, tool


def documented(docstring, parameters="city: str", top=""):
    body = code(docstring).replace("\n", "\n        ").replace("        \n", "\n")
    return (
        f"{top}\nclass Tools:\n    async def run(self, "
        f'{parameters}):\n        """{body}"""\n        return city\n'
    )


def sent(text):
    (spec,) = surface(text)["tools"]
    properties = spec["parameters"]["properties"]
    return " ".join(spec["description"].split()), {
        name: p.get("description") for name, p in properties.items()
    }


HELPERS = {
    "undocumented and called": ("def tidy(self, text: str):\n    return text", True),
    "returns nothing": ('def tidy(self, text: str):\n    """Log it."""\n    print(text)', True),
    "calls its argument": ('def tidy(self, text):\n    """Send it."""\n    return text()', True),
    "says so": ('def tidy(self, text: str):\n    """Helper for tidying."""\n    return text', True),
    "gives a tuple": ('def tidy(self, text: str) -> tuple:\n    """Split."""\n    return text, 1', True),
    "static": ("@staticmethod\ndef tidy(text: str):\n    return text", True),
    "a reused tool": (
        'def tidy(self, text: str):\n    """Tidy.\n\n    :param text: Any.\n    """\n    return text',
        False,
    ),
    "a reused tool, tersely documented": (
        'def tidy(self, text: str):\n    """Tidy a text."""\n    return text',
        False,
    ),
}


@pytest.mark.parametrize(("member", "is_helper"), HELPERS.values(), ids=HELPERS)
def test_helpers_need_evidence(member, is_helper):
    found = codes(tool('return str(self.tidy("a"))', members=member))
    assert found == ["OWU201"] if is_helper else "OWU201" not in found


def test_a_class_of_undocumented_tools_has_no_helpers():
    text = "class Tools:\n" + "".join(
        f"    async def {name}(self) -> str:\n        return ''\n" for name in "abc"
    )
    assert codes(text) == ["OWU302"] * 3


def test_renaming_a_helper_follows_every_reference():
    body = 'return f"{self.tidy(1)}" + Tools.tidy(self, 2) + "".join(map(self.tidy, "ab"))'
    text = tool(body, members="def tidy(self, x):\n    return str(x)")
    assert fixed(text) == text
    assert fixed(text, unsafe=True) == text.replace("tidy", "_tidy")


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        ("self._tidy", "_tidy = 1"),
        ('getattr(self, "tidy")()', ""),
        ("self._others[0].tidy()", ""),
    ],
)
def test_no_rename_on_a_clash_or_a_reference_that_cannot_be_followed(use, extra):
    text = tool(
        f"self.tidy()\nreturn {use}",
        members=f"{extra}\ndef tidy(self):\n    pass",
    )
    assert [(finding.code, finding.safety) for finding in findings(text)] == [("OWU201", None)]


def test_an_underscore_hides_nothing_on_old_servers():
    text = tool("return self._tidy()", members="def _tidy(self):\n    return ''")
    assert (codes(text, "0.8.9"), codes(text, "0.8.10")) == (["OWU201"], [])
    assert [spec["name"] for spec in surface(text, "0.8.9")["tools"]] == ["_tidy", "run"]


def test_public_attributes():
    top = "import functools, logging, requests\nfrom typing import Literal\nfrom json import dumps"
    members = """
        Mode = Literal["a"]  # OWU203
        names = [name for name in "ab"]
        class Row:
            pass
        def __init__(self):
            self.log = logging.getLogger("a")
            self.session = requests.Session()
            self.error = ValueError
            self.dumps = dumps  # OWU202
            self.encode = dumps  # OWU202
            self.bound = functools.partial(print)  # OWU203
            self.short = lambda: 1  # OWU203
    """
    assert_marked(tool('return ""', top=top, members=members))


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


def test_a_simple_field_default_keeps_its_schema():
    top = "from pydantic import Field"
    text = documented("Look.", 'city: str = Field("Oslo", description="A city.")', top)
    assert "= Field" not in fixed(text)
    assert surface(fixed(text))["tools"][0]["parameters"] == surface(text)["tools"][0]["parameters"]
    bounded = documented("Look.", 'city: str = Field("Oslo", description="A city.", max_length=9)', top)
    assert codes(bounded) == ["OWU309"] and fixed(bounded, unsafe=True) == bounded


def test_the_server_postpones_annotations_from_096():
    model = "class Place(BaseModel):\n    name: str"
    nested = tool('return ""', ", __user__: Place = None", "from pydantic import BaseModel", model)
    assert (codes(nested, "0.9.5"), codes(nested, "0.9.6")) == ([], ["OWU307"])
    later = tool('return ""', ", __user__: Place = None", "from pydantic import BaseModel") + model
    assert (codes(later, "0.9.5"), codes(later, "0.9.6")) == (["OWU307"], [])


def test_a_dataclass_parameter_can_use_only_builtin_names():
    top = (
        "from dataclasses import dataclass\nfrom typing import "
        "Optional\n@dataclass\nclass Place:\n    name: {}"
    )
    texts = [
        documented("Look.\n:param city: A city.\n", "city: Place", top.format(kind))
        for kind in ("str", "Optional[str]")
    ]
    assert [codes(text) for text in texts] == [[], ["OWU308"]]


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
    ("renaming", "expected"),
    [
        ("pass", ["OWU203", "OWU204"]),
        ("wrapper.__name__ = method.__name__", []),
        ('setattr(wrapper, "__name__", method.__name__)', []),
        ("functools.update_wrapper(wrapper, method)", []),
        ("functools.wraps(method)(wrapper)", []),
    ],
)
def test_a_function_that_is_renamed_is_found_again(renaming, expected):
    top = f"""
        import functools

        def logged(method):
            async def wrapper(self):
                return await method(self)
            {renaming}
            return wrapper

        async def read(self):
            return ""
    """
    assert codes(tool('return ""', top=top, members="read = logged(read)\n@logged")) == expected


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
    text = documented(docstring, "x: int, y: int, name: str")
    assert codes(text) == ["OWU301"]
    (spec,) = surface(fixed(text))["tools"]
    described = {name: schema["description"] for name, schema in spec["parameters"]["properties"].items()}
    assert described == {"x": "In metres.", "y": "In metres.", "name": "Of the piece."}
