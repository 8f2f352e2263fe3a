"""OWU602 and OWU604 to OWU606."""

import pytest
from declarations import IMPORTS, INIT, found, result_of, safeties, with_user_valves, with_valves
from support import assert_marked, codes, fixed

SERVICE = """
from openai import OpenAI as Api
class Service:
    def __init__(self, settings):
        self.settings = settings
    def set_debug(self, on):
        self.debug = on
    def adopt(self, settings):
        self.settings = settings
    def unit(self):
        return self.settings.unit
    def fixed(self):
        return "C"
"""
CLIENT = """
class Client:
    def __init__(self, settings):
        self.settings = settings
    def units(self):
        return self.settings.units
"""
KEEP = "self._service = Service(self.valves)"


def kept(extra, body):
    return with_valves(members=f"{INIT}    {extra}", body=body, top=IMPORTS + SERVICE)


@pytest.mark.parametrize(
    ("extra", "body"),
    [
        ("self._api = Api(self.valves)", "return self._api.ask()"),
        ('unit = self.valves.unit\n    self._label = f"in {unit}"', "return self._label"),
        ('self._label = ""\n    self._label += self.valves.unit', "return self._label"),
        (
            "self._unit = self._read()\ndef _read(self):\n    return self.valves.unit.lower()",
            "return self._unit",
        ),
        ("self._copy = self.Valves()", "return self._copy.unit"),
        (KEEP, "return self._service.unit()"),
        ("self._unit = self.valves.unit", "return not self._unit or not self.valves.unit"),
        ("self._on = False\n    if self.valves.unit:\n        self._on = True", "return self._on"),
        (KEEP, "self._service.set_debug(self.valves.unit)\nreturn self._service.unit()"),
        (
            "pass\n@functools.cached_property\ndef _unit(self):\n    return self.valves.unit",
            "return self._unit",
        ),
    ],
)
def test_valves_captured_in_init(extra, body):
    assert len(found(kept(extra, body), 602)) == 1


@pytest.mark.parametrize(
    ("extra", "body"),
    [
        ("self._unit = self.valves.unit", "self._unit = self.valves.unit\nreturn self._unit"),
        ("self._api = Api(self.valves)", "self._api.valves = self.valves\nreturn self._api.ask()"),
        ("self._api = Api(self.valves)", "self._api.adopt(self.valves.unit)\nreturn self._api.ask()"),
        (KEEP, "self._service.adopt(self.valves)\nreturn self._service.unit()"),
        (KEEP, "return self._service.fixed()"),
        ("if not self.valves.unit:\n        raise ValueError\n    self._seen = []", "return self._seen"),
        ("self._read = lambda: self.valves.unit", "return self._read()"),
        ("self._unit = self.valves.unit", "return self.valves.unit"),
        ("self._unit = self.valves.unit", "return self._unit == self.valves.unit"),
        ("self._defaults = self.Valves()", "return self.valves.unit or self._defaults.unit"),
        ("self._service = Service(self)", "return self._service.fixed()"),
        (
            "pass\n@functools.cached_property\ndef _unit(self):\n    return self.valves.unit",
            'self.__dict__.pop("_unit", None)\nreturn self._unit',
        ),
    ],
)
def test_valves_that_stay_fresh(extra, body):
    assert not found(kept(extra, body), 602)


@pytest.mark.parametrize(
    "body",
    [
        "return self.valves.units + self.valves.units",
        "settings = self.valves\nreturn settings.units",
        "return (settings := self.valves).units",
        "return Client(self.valves).units()",
        "return self.valves.model_copy().units",
        'return getattr(self.valves, "units")',
        "try:\n    return self.valves.units\nexcept Exception as error:\n    return str(error)",
    ],
)
def test_an_undeclared_valve(body):
    (finding,) = found(with_valves(body=body, top=IMPORTS + CLIENT), 604)
    assert finding.remedy == "did you mean 'unit'?"


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ('unit: str = "C"', 'return self.valves.units if hasattr(self.valves, "units") else ""'),
        ('unit: str = "C"', 'return getattr(self.valves, "units", "")'),
        ('unit: str = "C"', 'try:\n    return self.valves.units\nexcept AttributeError:\n    return ""'),
        ('unit: str = "C"', "return self.valves.model_dump_json() + self.valves.json()"),
        ('unit: str = "C"\nmodel_config = {"extra": "allow"}', "return self.valves.units"),
        ("@property\ndef units(self):\n    return ''", "return self.valves.units"),
    ],
)
def test_members_that_exist_or_are_asked_for(field, body):
    assert codes(with_valves(field, body=body)) == []


@pytest.mark.parametrize(
    ("body", "is_reported"), [("return getattr(os, os.sep)._units()", True), ("return ''", False)]
)
def test_an_undeclared_valve_in_a_method_that_may_be_called(body, is_reported):
    members = f"{INIT}def _units(self):\n    return self.valves.units"
    assert len(found(with_valves(members=members, body=body), 604)) == is_reported


def test_a_valve_may_be_named_like_a_member_of_pydantic():
    (finding,) = found(with_valves('model_name: str = ""', body="return self.valves.model_names"), 604)
    assert finding.remedy == "did you mean 'model_name'?"


def test_a_stand_in_for_pydantic_is_never_used():
    top = "try:\n    from pydantic import BaseModel\nexcept ImportError:\n    class BaseModel:\n        pass"
    assert codes(with_valves(body='return self.valves["unit"]', top=top)) == ["OWU605"]


@pytest.mark.parametrize(("models", "is_stale"), [("self._models()", True), ("self._models", False)])
def test_the_server_reads_a_pipes_list_of_models(models, is_stale):
    text = f"""
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                model: str = "a"
            def __init__(self):
                self.valves = self.Valves()
                self.pipes = {models}
            def _models(self):
                return [{{"id": self.valves.model, "name": "A"}}]
            def pipe(self, body):
                return "noon"
    """
    assert [one.remedy for one in found(text, 602)] == (["make pipes a method"] if is_stale else [])


def test_naming_the_class_does_not_run_its_init_again():
    members = f"_LIMIT = 1\n{INIT}    self._unit = self.valves.unit"
    assert codes(with_valves(members=members, body="return self._unit * Tools._LIMIT")) == ["OWU602"]
    assert codes(with_valves(members=members, body="self.__init__()\nreturn self._unit")) == []


def test_user_valves_through_a_variable_and_a_helper():
    assert_marked("""
        from pydantic import BaseModel
        class Pipe:
            class UserValves(BaseModel):
                unit: str = "C"
            def __init__(self):
                self.fallback = self.UserValves()
            def show(self, settings):
                return settings.units  # OWU604
            async def pipe(self, body, __user__):
                settings = __user__.get("valves") or self.fallback
                return self.show(settings) + dict(settings)["unit"] + settings.model_dump()["unit"]
    """)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('self.valves["unit"]', "self.valves.unit"),
        ('self.valves.get("unit", "K")', "self.valves.unit"),
        ("f\"{self.valves['unit']}\"", 'f"{self.valves.unit}"'),
        ("{**self.valves}", "{**self.valves}"),
        ('"unit" in self.valves', '"unit" in self.valves'),
        ('self.valves["other"]', 'self.valves["other"]'),
        ("dict(**self.valves)", "dict(**self.valves)"),
    ],
)
def test_dict_style_access(before, after):
    assert codes(with_valves(body=f"return {before}")) == ["OWU605"]
    assert fixed(with_valves(body=f"return {before}")) == with_valves(body=f"return {after}")


def test_a_fallback_keeps_its_default():
    text = with_user_valves('return (__user__ or {}).get("valves", {}).get("unit", "K")')
    result = fixed(text)
    user = {"valves": type("UserValves", (), {"unit": "C"})}
    assert [result_of(result), result_of(result, __user__=user)] == ["K", "C"]


@pytest.mark.parametrize(
    "body",
    [
        '__user__["valves"] = dict(__user__["valves"])\nreturn __user__["valves"]["unit"]',
        '__user__.update(valves=dict(__user__["valves"]))\nreturn __user__["valves"]["unit"]',
        'valves = __user__["valves"]\nvalves = valves.model_dump()\nreturn valves["unit"]',
        'valves = __user__["valves"]\nreturn self._read(valves) if isinstance(valves, dict) else valves.unit',
        'valves = __user__["valves"]\nreturn valves.get("unit") if hasattr(valves, "get") else valves.unit',
    ],
)
def test_valves_that_have_become_a_dict(body):
    assert not found(with_user_valves(body, 'def _read(self, given):\n    return given.get("unit")'), 605)


@pytest.mark.parametrize(
    ("body", "safety"),
    [
        ('return self._own(__user__)["unit"]', "safe"),
        ('try:\n    return __user__["valves"]["unit"]\nexcept Exception:\n    return "K"', "unsafe"),
        ('__user__["valves"]["unit"] = "K"\nreturn ""', "unsafe"),
        ('del __user__["valves"]["unit"]\nreturn ""', None),
        ('return __user__["valves"].get("unit", self._own(__user__))', None),
        ('return __user__["valves"][\n    "unit"  # why\n]', None),
    ],
)
def test_when_the_attribute_is_a_safe_fix(body, safety):
    assert safeties(with_user_valves(body, 'def _own(self, user):\n    return user["valves"]'), 605) == [
        safety
    ]


def test_a_lookup_behind_a_test_that_is_never_true_is_not_cleared():
    text = with_user_valves(
        'if "unit" in __user__["valves"]:\n    return __user__["valves"]["unit"]\nreturn ""'
    )
    assert "OWU605" in codes(fixed(text, unsafe=True))


OWN = "def __init__(self):\n    self._own = self.UserValves()"
OWN += "\ndef _pick(self, given):\n    if given.unit:\n        return given.unit\n    return self._own.unit"


@pytest.mark.parametrize(
    ("body", "is_stale"),
    [
        ("return self._own.unit", True),
        ('return "valves" + self._own.unit', True),
        ("own = self._own\nreturn own.unit", True),
        ('self._own = __user__["valves"]\nreturn self._own.unit', False),
        ('return (__user__.get("valves") or self._own).unit', False),
        ('return __user__["valves"].unit or self._own.unit', False),
        ('return self._pick(__user__["valves"])', False),
        ('self._own.unit = __user__["valves"].unit\nreturn self._own.unit', False),
    ],
)
def test_user_valves_on_self(body, is_stale):
    assert len(found(with_user_valves(body, OWN), 606)) == is_stale


def test_stale_user_valves_that_are_read_by_name():
    members = "def __init__(self):\n    self._mine = self.UserValves()"
    assert codes(with_user_valves('return getattr(self._mine, "unit", "C")', members)) == ["OWU606"]
