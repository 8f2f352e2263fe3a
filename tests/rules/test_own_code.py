"""OWU423 and OWU424."""

import asyncio

import pytest
from support import assert_marked, codes, findings, load, tool

from owui_lint.findings import Outcome

TOP = """
    import asyncio
    from dataclasses import dataclass, field
    from functools import lru_cache, partial
    from pydantic import BaseModel

    class Base:
        kind = "base"
        def describe(self): return self.label

    class Helper(Base):
        label = "helper"
        declared: int
        def __init__(self, size=1):
            self.size = size
        def grow(self, by, *, twice=False): return by
        @staticmethod
        def plain(value): return value
        @classmethod
        def make(cls, size): return cls(size)
        def forgot(value): return value

    class Empty: ...

    class Word(str):
        def shout(self): return self.upper()

    @dataclass
    class Point:
        x: int
        y: int = 0
        tags: list = field(default_factory=list)

    class Row(BaseModel):
        cells: int = 0

    @lru_cache(maxsize=1)
    def remembered(key): return key

    def add(a, b=0, /, c=0): return a
"""
MEMBERS = """
    def __init__(self):
        self._helper = Helper()
    def _use(self, helper): return helper.size
"""


def with_body(body):
    return tool(f"{body}\nreturn 'done'", top=TOP, members=MEMBERS)


def call(text):
    return asyncio.run(load(text).run())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("print(self._helpr)", "write '_helper'"),
        ("self._gone()", "define it in the class"),
        ("me = self\nprint(me._gone)", "set 'self._gone' in __init__"),
        ("self._count += 1", "'_count'"),
        ("print(self.__event_emitter__)", "as a parameter"),
        ("print(self.user_valves)", '__user__["valves"]'),
        ("print(self.Valves())", "define it in the class"),
        ("print(self.valves.zone)", "set 'self.valves'"),
        ("print(self._helper.sizes)", "write 'size'"),
        ("print(self.size)", "gives Tools"),
        ("print(Helper().declared)", "'declared'"),
        ("print(Helper.kinds)", "write 'kind'"),
        ("print(Base().label)", "gives Base"),
        ("print((lambda helper: helper.gone)(self._helper))", "gives Helper"),
        ("print(Word().shouts())", "write 'shout'"),
        ("print(Point(1).z)", "gives Point"),
        ("print(Row().cell)", "write 'cells'"),
    ],
)
def test_an_attribute_that_nothing_sets(body, words):
    text = with_body(body)
    (finding,) = findings(text)
    assert finding.code == "OWU423" and words in finding.message
    with pytest.raises(AttributeError):
        call(text)


@pytest.mark.parametrize(
    "body",
    [
        "print(self._helper.size, self._helper.kind, self._helper.describe(), self._use(self._helper))",
        "print(self.__class__.__name__, self.__doc__, self.__module__, Helper.__name__, Helper.mro())",
        "print(Point(1).x, Point(1).tags, Point.__match_args__)",
        "print(Row().cells, Row().model_dump())",
        "print(Word().shout(), Word().lower())",
        "self._late = 1\nprint(self._late)",
        "Tools._shared = 1\nprint(self._shared)",
        "for one in [self._helper]:\n    one.mark = 1\nprint(self._helper.mark)",
        "setattr(self, '_' + 'made', 1)\nprint(self._made)",
        "self.__dict__.update(_made=1)\nprint(self._made)",
        "object.__setattr__(self, '_made', 1)\nprint(self._made)",
        "print(self._maybe if hasattr(self, '_maybe') else 0)",
        "try:\n    print(self._maybe)\nexcept AttributeError:\n    pass",
    ],
)
def test_attributes_that_are_there_or_provided_for(body):
    assert codes(with_body(body)) == []
    assert call(with_body(body)) == "done"


@pytest.mark.parametrize(
    "definition",
    [
        "import argparse\nclass Open(argparse.Namespace): ...",
        "class Open:\n    def __getattr__(self, name): ...",
        "@wrap\nclass Open: ...",
        "class Open(metaclass=type): ...",
        "class Open(BaseModel):\n    model_config = {'extra': 'allow'}",
    ],
)
def test_classes_that_may_have_anything(definition):
    top = f"from pydantic import BaseModel\nfrom functools import total_ordering as wrap\n{definition}"
    assert codes(tool("return str(Open().anything)", top=top)) == []


def test_an_attribute_that_init_reads_too_early():
    members = "def __init__(self):\n    self._url = self._host + '/api'\n    self._host = 'a'"
    text = tool("return self._url", members=members)
    (finding,) = findings(text)
    assert (finding.code, finding.outcome) == ("OWU423", Outcome.SAVE_FAILS)
    assert codes(text.replace("class Tools:", "class Tools:\n    _host = ''")) == []


def test_valves_are_left_to_their_own_rules():
    members = "class Valves(BaseModel):\n    zone: str = ''"
    text = tool("return self.valves.zone", top="from pydantic import BaseModel", members=members)
    assert codes(text) == ["OWU601"]


def test_dead_code_is_left_alone():
    top = "class Unused:\n    def __init__(self): self.gone()\n    def strip(self): self.gone()"
    assert codes(tool("return ' '.strip()", top=top, members="def __init__(self): super().__init__()")) == []
    assert codes(tool('return ""', members="def _old(self): return self._gone, self._old(1)")) == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("self._use()", "'_use' is called without 'helper'"),
        ("self._use(1, 2)", "too many"),
        ("self._use(helpr=1)", "write 'helper='"),
        ("self._use(self._helper, verbose=1)", "it takes 'helper'"),
        ("self._use(1, helper=1)", "by position and by name"),
        ("use = self._use\nuse()", "without 'helper'"),
        ("await asyncio.to_thread(self._use)", "without 'helper'"),
        ("partial(add, 1, 2)(3, 4)", "too many"),
        ("add(a=1)", "no parameter 'a'"),
        ("self._helper.grow(1, True)", "too many"),
        ("Helper.grow(1)", "without 'by'"),
        ("Helper.make()", "without 'size'"),
        ("self._helper.plain()", "without 'value'"),
        ("self._helper.forgot(1)", "no 'self'"),
        ("Helper(1, 2)", "'Helper' is given too many"),
        ("remembered()", "without 'key'"),
        ("Empty(1)", "it takes no arguments"),
        ("Point()", "without 'x'"),
        ("Point(1, z=2)", "no parameter 'z'"),
    ],
)
def test_a_call_that_does_not_fit(body, words):
    text = with_body(body)
    (finding,) = [finding for finding in findings(text) if finding.code != "OWU420"]
    assert finding.code == "OWU424" and words in finding.message
    with pytest.raises(TypeError):
        call(text)


@pytest.mark.parametrize(
    "body",
    [
        "self._use(*[self._helper]), self._use(**{'helper': self._helper})",
        "add(1), add(1, 2, c=3), partial(add, 1)(), list(map(add, [1]))",
        "await asyncio.to_thread(self._use, self._helper)",
        "Helper.grow(self._helper, 1), Helper.plain(1), Helper.make(1), Helper.forgot(1)",
        "remembered(1), remembered.cache_clear()",
        "Point(1), Point(1, 2, []), Row(cells=1), Empty()",
        "import random\nclass Dice:\n    def choice(self): ...\nrandom.choice([Dice])",
        "try:\n    add()\nexcept TypeError:\n    pass",
        "try:\n    add(1)\nexcept TypeError:\n    add()",
        "def with_key(f): return lambda: f(1)\n@with_key\ndef job(key): ...\njob()",
        "if id(self):\n    def job(): ...\nelse:\n    def job(key): ...\njob()",
    ],
)
def test_calls_that_fit(body):
    assert codes(with_body(body)) == []
    assert call(with_body(body)) == "done"


def test_an_injected_argument_that_is_not_passed_on_is_one_finding():
    members = "def _name(self, __user__): return __user__['name']"
    assert codes(tool("return self._name()", members=members)) == ["OWU504"]


def test_a_method_with_no_parameters_at_all():
    (finding,) = findings(tool("return self._name()", members="def _name(): return 'a'"))
    assert "no 'self'" in finding.message


@pytest.mark.parametrize(
    ("members", "arguments", "is_reported"),
    [
        ("text: str", "txt='a'", True),
        ("text: str | None", "", True),
        ("text: str = Field(description='Any.')", "", True),
        ("text: str", "text='a', other=1", False),
        ("text: str", "**{'text': 'a'}", False),
        ("text: str = Field('a')", "", False),
        ("text: str = Field(alias='txt')", "txt='a'", False),
        ("text: ClassVar[str]\n    _cache: dict", "", False),
        ("text: str\n    model_config = {'alias_generator': str.upper}", "TEXT='a'", False),
        ("text: str\n    def __init__(self): super().__init__(text='a')", "", False),
    ],
)
def test_a_model_that_is_built_without_a_required_field(members, arguments, is_reported):
    imports = "from typing import ClassVar\nfrom pydantic import BaseModel, Field"
    text = tool(f"Note({arguments})\nreturn 'done'", top=f"{imports}\nclass Note(BaseModel):\n    {members}")
    assert codes(text) == ["OWU424"] * is_reported
    if is_reported:
        with pytest.raises(ValueError, match="Field required"):
            call(text)
    else:
        assert call(text) == "done"


def test_an_annotation_alone_sets_nothing():
    top = "class Box:\n    def __init__(self):\n        self.size: int{}"
    faulty, sound = (tool("return str(Box().size)", top=top.format(value)) for value in ("", " = 1"))
    assert (codes(faulty), codes(sound)) == (["OWU423"], [])
    with pytest.raises(AttributeError):
        call(faulty)


def test_a_toolkits_property_runs_though_nothing_names_it():
    members = """
        @property
        def _client(self):
            return self._session  # OWU423
    """
    assert_marked(tool('return ""', members=members))


USER = """
    from dataclasses import dataclass
    @dataclass
    class User:
        id: str
        email: str
        name: str
        role: str
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("User(**__user__)", ["OWU424"]),
        ("who = dict(__user__)\nUser(**who)", ["OWU424"]),
        ("def greet(name): pass\ngreet(**__user__)", ["OWU424"]),
        ("def greet(name, **rest): pass\ngreet(**__user__)", []),
        ('User(**{key: __user__[key] for key in ("id", "email", "name", "role")})', []),
        (
            "for k in set(__user__) - set(User.__annotations__):\n    del __user__[k]\nUser(**__user__)",
            [],
        ),
    ],
)
def test_the_servers_dict_as_keywords(body, expected):
    assert codes(tool(f"{body}\nreturn 'done'", ", __user__=None", top=USER)) == expected


def test_the_servers_dict_fitted_before_it_grew():
    text = tool("return User(**__user__).name", ", __user__=None", top=USER)
    assert codes(text, server="0.5.0") == []
