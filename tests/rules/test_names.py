"""OWU012, OWU421, OWU422 and OWU425."""

import asyncio
import sys

import pytest
from support import assert_marked, code, codes, findings, fixed, load, tool

from owui_lint.findings import Outcome

JSON = "import json"
TEXT = ', text: str = "{"'


def own(text, server=None):
    return [found for found in findings(text, server) if found.code in ("OWU012", "OWU421", "OWU422")]


def call(text):
    return asyncio.run(load(text).run())


@pytest.mark.parametrize(
    "top",
    [
        "if Path('x').exists():\n    pass",
        "LIMIT = max(1, LIMT)",
        "@cache\ndef helper(): ...",
        "class Base(Missing): ...",
        "class Settings:\n    first = second\n    second = 1",
        "def build():\n    return Missing()\nVALUE = build()",
        "from pydantic import BaseModel\nclass Row(BaseModel):\n    cells: List[int] = []\nROW = Row()",
    ],
)
def test_a_name_that_stops_the_load(top):
    assert [(found.code, found.outcome) for found in own(tool('return ""', top=top))] == [
        ("OWU012", Outcome.SAVE_FAILS)
    ]


def test_a_name_in_a_call_is_reported_once_for_its_remedy():
    members = """
        def _helper(self):
            return os.sep, missing  # OWU421

        def _unused(self):
            return nobody_gets_here
    """
    body = """
        return str([self._helper(), os.getcwd(),
                    missing, missing,
                    [cell for row in () for cell in row], (lambda: late)()])  # OWU421
    """
    found = own(tool(body, members=members))
    assert [finding.description.split()[0] for finding in found] == [
        "'os'",
        "'missing'",
        "'late'",
    ]


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("return str(sin(1))", "from math import *"),
        ("return str(Optional)", "from typing import *"),
        ("return made", "globals()['made'] = 'a'"),
        ("return made", "exec('made = 1')"),
        ("return made", "import builtins\nbuiltins.made = 'a'"),
        ("return made", "def setup():\n    global made\n    made = 'a'\nsetup()"),
        ("return str([__name__, __file__, __class__, __builtins__])", ""),
        ("try:\n    return unicode\nexcept NameError:\n    return 'a'", ""),
        ("return str(extra) if 'extra' in globals() else ''", ""),
        ("return str(extra) if globals().get('extra') else ''", ""),
        ("count: Missing = 1\nreturn str(count)", ""),
        ("return 'a'\nreturn missing", ""),
        ("return missing if HAS_IT else ''", "HAS_IT = False"),
        ("return 'a'", "if __name__ == '__main__':\n    missing()"),
        (
            "return 'a'",
            "class Sizes:\n    small = 1; large = small + 1\n    for one in (1, 2):\n        last = one",
        ),
        ("return 'a'", "from pydantic import BaseModel\nclass Unused(BaseModel):\n    cells: Missing"),
        ("return 'a'", "__doc__ = __doc__ or 'A clock'"),
        ("return 'a'", "def hint(value: Missing) -> Missing: ..."),
    ],
)
def test_names_that_are_provided_for(body, top):
    assert own(tool(body, top=top)) == []


@pytest.mark.skipif(sys.version_info < (3, 12), reason="3.11 cannot parse these")
def test_type_parameters_are_defined():
    assert own(tool("return first(1)", top="type Pair[U] = list[U]\ndef first[T](a): return str(T)")) == []


def test_annotations_are_evaluated_on_older_releases():
    text = tool('return ""', top="def hint(value: Missing): ...")
    assert [finding.code for finding in own(text, "0.8.12")] == ["OWU012"]


@pytest.mark.parametrize(
    ("top", "members", "body"),
    [
        ("import functools", "@functools.cache\ndef _value(self): return missing", 'return ""'),
        ("", "def _on_text(self): return missing", 'return getattr(self, f"_on_{id(self)}")()'),
        (
            "import html.parser as p\nclass P(p.HTMLParser):\n    def handle_data(self, d): missing",
            "",
            "return P()",
        ),
        ("class Box:\n    def __len__(self): return missing", "", "return str(len(Box()))"),
        ("def log(level=1):\n    if level == 2:\n        missing()", "", "return str(log())"),
        ("def tag(f): return f\n@tag\ndef job(): return missing", "", 'return ""'),
    ],
)
def test_code_that_is_not_plainly_dead(top, members, body):
    assert len(own(tool(body, top=top, members=members))) == 1


@pytest.mark.parametrize(
    ("top", "members", "body", "remedy"),
    [
        ("", "", "total = 1\nreturn totall", "write 'total'"),
        ("", "def _name(self): ...", "return _name()", "write 'self._name'"),
        ("", "", "return __user__['name']", "add the parameter '__user__=None'"),
        (
            "import typing\nif typing.TYPE_CHECKING:\n    from a import Row",
            "",
            "return Row()",
            "line 3 never runs",
        ),
        ("", "_size = 1\nclass Inner:\n    size = _size", "return ''", "into the body of Tools"),
        ("", "", "return zebra", "import or define it"),
    ],
)
def test_the_remedy_fits_the_name(top, members, body, remedy):
    (finding,) = own(tool(body, top=top, members=members))
    assert remedy in finding.remedy and finding.safety is None


@pytest.mark.parametrize(
    ("expression", "statement"),
    [
        ("json.dumps(os.path.basename('a/b'))", "import json\nimport os"),
        ("Counter('aab').most_common(1)", "from collections import Counter"),
        ("datetime.fromordinal(1).year", "from datetime import datetime"),
        ("datetime(1, 1, 1).year", "from datetime import datetime"),
        ("datetime.date(1, 1, 1).year", "import datetime"),
        ("datetime.timedelta(1).days", "import datetime"),
        ("cast(Any, 1)", "from typing import Any, cast"),
        ("Field(1).default", "from pydantic import Field"),
    ],
)
def test_a_standard_import_is_added(expression, statement):
    text = tool(f"return str({expression})")
    with pytest.raises(NameError):
        call(text)
    assert fixed(text).startswith(statement)
    assert call(fixed(text)) and codes(fixed(text)) == []


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ("return json['a']", ""),
        ("return json.get('a')", ""),
        ("return str(time())", ""),
        ("return quote", ""),
        ("return date.strftime('%Y')", ""),
        ("return str(importlib.util.find_spec('a'))", ""),
        ("return str([datetime.now(), datetime.timedelta(1)])", ""),
        ("return self._path() + html.escape('a')", "def _path(self):\n    html = 'a'\n    return html"),
    ],
)
def test_no_import_is_guessed(body, members):
    assert [finding.safety for finding in own(tool(body, members=members))] == [None]


@pytest.mark.parametrize("risky", ["json.dumps(1)", "self._dump()"])
def test_the_import_is_unsafe_where_a_call_returns_today(risky):
    body = f"try:\n    return {risky}\nexcept Exception:\n    return 'fallback'"
    text = tool(body, members="def _dump(self): return json.dumps(1)")
    assert (call(fixed(text)), call(fixed(text, unsafe=True))) == ("fallback", "1")


@pytest.mark.parametrize(
    ("job", "safety"),
    [
        ("await self._dump()", "safe"),
        ("await asyncio.gather(self._dump(), return_exceptions=True)", "unsafe"),
    ],
)
def test_the_import_is_unsafe_where_the_error_may_be_swallowed(job, safety):
    text = tool(f"return str({job})", top="import asyncio", members="async def _dump(self): json.dumps(1)")
    assert [finding.safety for finding in own(text)] == [safety]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("first = later\nlater = 1", "read before line"),
        ("count += 1", "read before line"),
        ("count = count + 1", "read before line"),
        ("if not text:\n    size = 1\nelse:\n    print(size)", "read before line"),
        ("if not text:\n    size = 1\n    return ''\nprint(size)", "read before line"),
        ("json.dumps(1)\nif not text:\n    import json", "move that import"),
        ("if not text:\n    import json\njson.dumps(1)", "move that import"),
        ("try:\n    print(text)\nexcept KeyError:\n    import json\njson.dumps(1)", "move that import"),
        ("try:\n    check(text)\n    import json\nexcept Exception:\n    json.dumps(1)", "move that import"),
        ("LIMIT += 1", "declare 'global LIMIT'"),
        ("size = 0\ndef grow():\n    size += 1\ngrow()", "declare 'nonlocal size'"),
        ("type = type(text)", "rename the local variable"),
        ("size = 1\ndel size\nprint(size)", "has deleted"),
        ("try:\n    int(text)\nexcept ValueError as error:\n    pass\nprint(error)", "deletes 'error'"),
        (
            "error = None\ntry:\n    int(text)\nexcept ValueError as error:\n    pass\nprint(error)",
            "deletes the variable 'error'",
        ),
        (
            "error = 1\nfor _ in text:\n    try:\n        int(text)\n"
            "    except ValueError as error:\n        break\nprint(error)",
            "deletes the variable 'error'",
        ),
        ("try:\n    data = json.loads(text)\nexcept Exception:\n    print(data)", "set 'data = None'"),
        ("try:\n    data = json.loads(text)\nfinally:\n    print(data)", "set 'data = None'"),
        (
            "try:\n    data = json.loads(text)\nexcept Exception:\n    print(1)\nprint(data)",
            "set 'data = None'",
        ),
        (
            "try:\n    with open(text + '/') as file:\n        pass\nexcept Exception:\n    print(file)",
            "'file'",
        ),
        ("try:\n    check(text)\n    def log(): ...\nexcept Exception:\n    log()", "define it above"),
    ],
)
def test_a_variable_without_a_value(body, words):
    top = "import json\nLIMIT = 1\ndef inner(text): assert not text\ndef check(text): inner(text)"
    text = tool(f"{body}\nreturn ''", TEXT, top)
    (finding,) = own(text)
    assert finding.code == "OWU422" and words in finding.message
    with pytest.raises(UnboundLocalError):
        call(text)


@pytest.mark.parametrize(
    "body",
    [
        "if text:\n    size = 1\nelse:\n    size = 2\nprint(size)",
        "if text:\n    size = 1\nif text:\n    print(size)",
        "if text:\n    import json\nif text:\n    json.dumps(1)",
        "try:\n    import json\n    int(text)\nexcept ValueError:\n    json.dumps(1)",
        "for place in range(2):\n    if place:\n        print(last)\n    last = place",
        "while (size := len(text)) > 5:\n    print(size)\nprint(size)",
        "print(size if (size := len(text)) else 0)",
        "size = 1\ndef drop():\n    nonlocal size\n    size += 1\ndrop()",
        "def fill():\n    nonlocal size\n    size = 1\nfill()\nprint(size)\nsize = 2",
        "sizes = [size for size in (1, 2)]\nsize = sizes[0]",
        "try:\n    start = len(text)\n    json.loads(text)\nexcept Exception:\n    print(start)",
        "try:\n    data = json.loads('1')\n    data.a\nexcept AttributeError:\n    print(data)",
        "try:\n    data = json.loads(text)\nexcept Exception:\n    data = None\nprint(data)",
        "try:\n    data = json.loads(text)\nexcept Exception:\n    return 'no'\nprint(data)",
        "try:\n    data = json.loads(text)\nexcept Exception:\n    print(data if 'data' in locals() else 0)",
        "done = False\ntry:\n    data = json.loads(text)\n    done = True\nexcept Exception:\n    pass\n"
        "if done:\n    print(data)",
        "try:\n    data = json.loads(text)\nexcept Exception:\n    try:\n        print(data)\n"
        "    except Exception:\n        pass",
        "try:\n    try:\n        json.loads(text)\n    except Exception:\n        pass\n    size = 1\n"
        "finally:\n    print(size)",
        "try:\n    data = json.loads('1')\n    data.a\nexcept Exception as error:\n"
        "    is_late = isinstance(error, AttributeError)\n    print(data if is_late else 0)",
        "try:\n    import tomllib\nexcept Exception:\n    print(1)\nprint(tomllib)",
        "error = failed = None\ntry:\n    int(text)\nexcept ValueError as error:\n    failed = True\n"
        "if not failed:\n    print(error)",
    ],
)
def test_variables_that_have_a_value(body):
    text = tool(f"{body}\nreturn 'done'", TEXT, JSON)
    assert own(text) == []
    assert call(text) in ("done", "no")


def test_the_module_cannot_use_what_it_defines_later():
    assert_marked(
        """
        FIRST = second()  # OWU422
        def second(): ...
        class Tools:
            _limit = LIMIT  # OWU422
            _max = max
            async def run(self) -> str:
                "Run."
                return str(LIMIT)
        LIMIT = max = 1
        """
    )


@pytest.mark.parametrize(
    ("test", "rest", "is_reported"),
    [
        ("self.valves.key", "return name", True),
        ("not self.valves.key == 'a'", "return name", True),
        ("self.valves.key", "return name if self.valves.key else ''", False),
        ("self.valves.key", "return name if is_on else ''", False),
        ("len(body) > 0", "return name", False),
    ],
)
def test_an_assignment_that_a_valve_switches_off(test, rest, is_reported):
    text = code(f"""
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                key: str = ""
            def __init__(self):
                self.valves = self.Valves()
            async def pipe(self, body: dict):
                is_on = bool(self.valves.key)
                if {test}:
                    name = "a"
                {rest}
        """)
    assert len(own(text)) == is_reported


@pytest.mark.parametrize(
    ("top", "expression", "remedy"),
    [
        ("import datetime", "datetime.now()", "write 'datetime.datetime.now'"),
        ("import datetime as dt", "dt.utcnow()", "write 'datetime.datetime.utcnow'"),
        ("import datetime", "datetime(2000, 1, 1)", "write 'datetime.datetime(...)'"),
        ("from datetime import datetime", "datetime.timedelta(1)", "'from datetime import timedelta'"),
        ("from datetime import datetime", "datetime.datetime.now()", "'from datetime import datetime'"),
        ("import time", "time()", "write 'time.time(...)'"),
        ("import json", "json('a')", "call one of its functions"),
        ("import json", "json.load_s('1')", "write 'loads'"),
        ("import os", "os.path.exist('a')", "write 'exists'"),
        ("import collections", "collections.Mapping", "documentation"),
        ("from typing import Optionall", "1", "write 'Optional'"),
        ("from urllib import quote", "1", "documentation"),
        ("import concurrent.future", "1", "documentation"),
    ],
)
def test_a_name_that_a_standard_module_lacks(top, expression, remedy):
    text = tool(f"return str({expression})", top=top)
    (finding,) = findings(text)
    assert finding.code == "OWU425" and remedy in finding.remedy
    with pytest.raises((AttributeError, ImportError, TypeError)):
        call(text)


@pytest.mark.parametrize(
    ("top", "expression"),
    [
        ("import datetime, os.path", "datetime.datetime.now(datetime.UTC), os.path.join('a'), os.__file__"),
        ("import itertools", "itertools.batched"),
        ("import urllib, json", "urllib.parse.quote('a'), json.decoder.JSONDecodeError"),
        ("import datetime\nfrom datetime import datetime", "datetime.now()"),
        ("import json", "(lambda json: json.get('a'))({})"),
        ("import os, sys", "os.startfile if sys.platform == 'win32' else 0"),
        ("import os\nON_WINDOWS = os.name == 'nt'", "os.startfile if ON_WINDOWS else 0"),
        ("import sys", "sys.frozen if hasattr(sys, 'frozen') else 0"),
        ("import os, sys\ndef show(): os.startfile('a')", "show() if sys.platform == 'win32' else 0"),
        ("import base64", "base64.encodebytes if hasattr(base64, 'encodebytes') else base64.encodestring"),
        ("try:\n    from urllib.parse import quote\nexcept ImportError:\n    from urllib import quote", "1"),
        ("import logging\nlogging.TRACE = 5", "logging.TRACE"),
        ("try:\n    from typing import TypeIs\nexcept ImportError:\n    pass", "1"),
        ("import queue\ndef size(jobs: queue.Jobs): ...", "size(1)"),
    ],
)
def test_standard_names_that_are_there_or_provided_for(top, expression):
    assert codes(tool(f"return str([{expression}])", top=top)) == []


def test_a_variable_of_another_function_is_reported_in_each_that_lacks_it():
    members = """
        def _first(self, emitter):
            return emitter

        def _second(self):
            return emitter  # OWU421
    """
    assert_marked(tool("return str([self._first(1), self._second(), emitter])  # OWU421", members=members))
