"""OWU601, OWU603 and OWU607 to OWU609."""

import pytest
from declarations import IMPORTS, INIT, found, result_of, safeties, with_valves
from support import codes, fixed, load, tool

BASE = "class Base:\n    def __init__(self{}):\n        self._ready = True\n"


def derived(base):
    return base + with_valves(members="").replace("class Tools:", "class Tools(Base):")


@pytest.mark.parametrize(
    "members",
    [
        "",
        "def __init__(self): pass",
        'def __init__(this):\n    """Start."""\n    this._unit = ""',
        "def __init__(self):\n    # first\n    self._unit = 1",
    ],
)
def test_valves_are_assigned(members):
    text = with_valves(members=members)
    assert codes(text) == ["OWU601"]
    assert result_of(fixed(text)) == "C"


def test_a_new_init_still_runs_the_inherited_one():
    instance = load(fixed(derived(BASE.format(""))))
    assert (instance._ready, instance.valves.unit) == (True, "C")


def test_a_new_init_above_the_first_method():
    text = (
        tool("return self.valves.unit", top=IMPORTS)
        + '    class Valves(BaseModel):\n        unit: str = "C"\n'
    )
    assert result_of(fixed(text)) == "C"


@pytest.mark.parametrize(
    "field",
    [
        "unit: str",
        'unit: str = Field(default_factory=lambda: os.environ["UNIT"])',
        'unit: Missing = "C"',
        'unit: str = "C"\n@model_validator(mode="after")\ndef check(self):\n    raise ValueError',
    ],
)
def test_no_assignment_if_valves_may_not_build(field):
    assert safeties(with_valves(field, ""), 601) == [None]


WITHHELD = {
    "the class is replaced": with_valves(
        members="def __init__(self):\n    self.Valves = self.Valves()", body="return self.Valves.unit"
    ),
    "kept under another name": with_valves(
        members="def __init__(self):\n    self._config = self.Valves()", body="return self._config.unit"
    ),
    "taken for a dict": with_valves(members="", body='return getattr(self, "valves", {}).get("unit")'),
    "its dict is the result": with_valves(members="", body="return self.__dict__"),
    "a private factory": with_valves(
        'unit: str = "C"\n_home = PrivateAttr(default_factory=os.getcwd)',
        members="",
        top=IMPORTS + "from pydantic import PrivateAttr",
    ),
    "slots": with_valves(members="__slots__ = ()"),
    "an async init": with_valves(members="async def __init__(self):\n    pass"),
    "an attached init": with_valves(members="__init__ = start", top=IMPORTS + "def start(self):\n    pass"),
    "an inherited init with parameters": derived(BASE.format(", ready=True")),
    "a base from elsewhere": with_valves(members="", top="from lib import Settings as BaseModel"),
    "one line": IMPORTS
    + 'class Options(BaseModel):\n    unit: str = "C"\n'
    + 'class Base:\n    async def run(self):\n        """Run."""\n        return self.valves.unit\n'
    + "class Tools(Base): Valves = Options\n",
}


@pytest.mark.parametrize("text", WITHHELD.values(), ids=WITHHELD)
def test_no_assignment_where_it_would_not_mend_the_file(text):
    assert safeties(text, 601) == [None]


@pytest.mark.parametrize(
    "body",
    [
        'return self.valves.unit if hasattr(self, "valves") else "K"',
        'return getattr(getattr(self, "valves", None), "unit", "K")',
        'try:\n    return self.valves.unit\nexcept AttributeError:\n    return "K"',
    ],
)
def test_code_that_works_without_valves_changes_only_on_request(body):
    text = with_valves(members="", body=body)
    assert [result_of(fixed(text, unsafe)) for unsafe in (False, True)] == ["K", "C"]


def filter_with(field, members=""):
    return (
        f"{IMPORTS}\nclass Filter:\n    class Valves(BaseModel):\n        {field}\n{members}"
        "    async def inlet(self, body):\n        return body\n"
    )


def test_a_priority_needs_no_attribute():
    assert codes(filter_with("priority: int = 0")) == []


@pytest.mark.parametrize(
    ("arguments", "body", "is_lost"),
    [
        ('unit="K"', "return self.valves.unit", True),
        ('**{"unit": os.getenv("UNIT", "C")}', "return self.valves.unit", True),
        ('unit="K"', "return self.valves.model_dump()", True),
        ('unit="K"', 'return getattr(self.valves, "unit")', True),
        ('unit="K"', "return self.valves.other", False),
        ('unit="C"', "return self.valves.unit", False),
        ("unit=UNIT", "return self.valves.unit", False),
    ],
)
def test_arguments_for_the_valves(arguments, body, is_lost):
    members = INIT.replace("Valves()", f"Valves({arguments})")
    text = with_valves('unit: str = "C"\nother: int = 1', members, body, IMPORTS + 'UNIT = "C"')
    assert codes(text) == (["OWU603"] if is_lost else [])


def test_the_server_reads_the_priority():
    init = "    def __init__(self):\n        self.valves = self.Valves(priority=5)\n"
    assert codes(filter_with("priority: int = 0", init)) == ["OWU603"]


@pytest.mark.parametrize(
    ("body", "raises"),
    [
        ('return __user__["valves"].unit + __user__["valves"].other', True),
        ('user = __user__ or {}\nreturn user["valves"].unit', True),
        ('# valves\nif __user__["name"] != "valves":\n    return __user__["valves"].unit\nreturn ""', True),
        ('return __user__["valves"].unit if "valves" in __user__ else ""', False),
        ('if not __user__.get("valves"):\n    return ""\nreturn __user__["valves"].unit', False),
        ('try:\n    return __user__["valves"].unit\nexcept KeyError:\n    return ""', False),
        ('__user__["valves"] = "own"\nreturn __user__["valves"]', False),
    ],
)
def test_user_valves_that_are_not_declared(body, raises):
    assert len(found(tool(body, ", __user__: dict = None"), 607)) == raises


def test_user_valves_inside_the_valves():
    text = with_valves('unit: str = "C"\nclass UserValves(BaseModel):\n    zone: str = ""')
    assert codes(text) == ["OWU608"]


def test_a_base_at_module_level_is_in_its_place():
    top = IMPORTS + 'class UserValves(BaseModel):\n    zone: str = ""'
    assert codes(with_valves(top=top).replace("class Valves(BaseModel)", "class Valves(UserValves)")) == []


def test_a_property_needs_a_setter():
    getter = "_kept = None\n@property\ndef valves(self):\n    return self._kept or self.Valves()\n"
    setter = "@valves.setter\ndef valves(self, new):\n    self._kept = new\n"
    assert [len(found(with_valves(members=members), 609)) for members in (getter, getter + setter)] == [1, 0]


@pytest.mark.parametrize(("alias", "expected"), [("", ["OWU608"]), ("Valves = Settings\n", [])])
def test_valves_under_another_name(alias, expected):
    text = with_valves(members=alias + "def __init__(self):\n    self.valves = self.Settings()")
    assert codes(text.replace("class Valves", "class Settings")) == expected


def test_a_test_for_the_key_may_name_it_by_a_constant():
    body = 'return __user__[KEY].unit if KEY in __user__ else "C"'
    assert codes(tool(body, ", __user__: dict = {}", 'KEY = "valves"')) == []
