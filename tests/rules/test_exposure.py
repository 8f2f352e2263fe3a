"""OWU201 to OWU204, OWU207 and OWU208."""

import pytest
from declarations import IMPORTS, found, result_of, safeties, with_valves
from support import assert_marked, code, codes, findings, fixed, surface, tool

TIDY = "@staticmethod\ndef tidy(text):\n    return text"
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
        ("next(iter(open(0)), self).tidy()", ""),
    ],
)
def test_no_rename_on_a_clash_or_a_reference_that_cannot_be_followed(use, extra):
    text = tool(
        f"self.tidy()\nreturn {use}",
        members=f"{extra}\ndef tidy(self):\n    pass",
    )
    assert safeties(text, 201) == [None]


def test_an_underscore_hides_nothing_on_old_servers():
    text = tool("return self._tidy()", members="def _tidy(self):\n    return ''")
    assert (codes(text, "0.8.9"), codes(text, "0.8.10")) == (["OWU201"], [])
    assert [spec["name"] for spec in surface(text, "0.8.9")["tools"]] == ["_tidy", "run"]


def test_no_rename_where_it_would_hide_nothing():
    assert safeties(tool("return self.tidy('a')", members=TIDY), 201, "0.8.9") == [None]


def test_a_class_with_no_tool():
    assert codes('"""\ntitle: A\n"""\n' + tool('return ""').replace("def run", "def _run")) == ["OWU207"]


def test_a_helper_that_only_another_class_calls():
    top = "class Job:\n    def start(self, owner):\n        return owner.tidy('a')"
    assert found(tool("return Job().start(self)", top=top, members=TIDY), 201)


def test_a_decorator_factory_is_a_helper():
    members = '''
        def checked(kind: str):
            """Check.

            :param kind: Of what.
            """
            return lambda method: method

        @checked("a")
    '''
    (finding,) = found(tool('return ""', members=members), 201)
    assert "its result suits only code" in finding.message


@pytest.mark.parametrize(
    ("member", "is_data"),
    [
        ("@property\ndef size(self):\n    return len(self._items) + 1", True),
        ("@property\ndef size(self) -> Optional[int]:\n    return yaml.size()", True),
        ("@property\ndef size(self):\n    return yaml.size()", False),
        ("size = yaml.size().strip()", True),
        ("size = yaml.size() if os.sep else None", False),
        ("size = round(1.5)", True),
        ("size: int = yaml.size()", True),
        ("size = Plain()", True),
        ("size = named()", True),
        ("def __init__(self):\n    self.size = 1\n    self.size = yaml.size()", False),
        ("def _later(self):\n    self.size = yaml.size()", True),
    ],
)
def test_attributes_that_may_be_callable(member, is_data):
    top = f"{IMPORTS}import yaml\nclass Plain:\n    pass\ndef named() -> str:\n    return yaml.name()"
    doubts = surface(tool('return ""', top=top, members=member))["unknown"]
    assert any("size may be callable" in doubt["reason"] for doubt in doubts) != is_data


def test_a_callable_object_has_no_name():
    top = "class Clock:\n    def __call__(self):\n        return 12"
    assert codes(tool('return ""', top=top, members="clock = Clock()")) == ["OWU203"]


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


DESCRIBED = '''
class Tools:
    async def find(self, word: str, __event_emitter__=None) -> str:
        """Find a word.

        :param word: What to find.
        """
        return str({})

'''
UNLIKE_THE_TOOLS = {
    "describes no parameter": (
        "self.tidy(word)",
        'def tidy(self, text: str) -> str:\n    """Tidy."""\n    return text',
    ),
    "sync and of another result": (
        "self.tidy()",
        'def tidy(self) -> dict:\n    """Give the marks."""\n    return {}',
    ),
    "is handed the emitter": (
        "await self.tidy(__event_emitter__)",
        'async def tidy(self, to) -> str:\n    """Tidy.\n\n    :param to: Where.\n    """\n    return ""',
    ),
    "takes a session": (
        "await self.tidy(word)",
        'async def tidy(self, by: "aiohttp.ClientSession") -> str:\n'
        '    """Tidy.\n\n    :param by: How.\n    """\n    return ""',
    ),
    "a filter's hook": (
        "word",
        'async def on_inlet(self, body: dict) -> dict:\n    """Enrich."""\n    return body',
    ),
}


@pytest.mark.parametrize(("use", "method"), UNLIKE_THE_TOOLS.values(), ids=UNLIKE_THE_TOOLS)
def test_a_helper_is_hidden_and_not_asked_for_documentation(use, method):
    text = "import aiohttp" + DESCRIBED.format(use) + "    " + method.replace("\n", "\n    ") + "\n"
    assert [code for code in codes(text) if code.startswith(("OWU2", "OWU305", "OWU306"))] == ["OWU201"]


def test_a_misspelt_init_is_not_hidden():
    (finding,) = found(tool('return ""', members="def init(self):\n    self._ready = True"), 201)
    assert (finding.remedy, finding.safety) == ("rename it to '__init__'", None)


def test_a_demo_does_not_make_a_tool_a_helper():
    text = code("""
        import asyncio

        class Tools:
            async def refine(self, topic: str) -> str:
                return topic

            async def search(self, query: str) -> str:
                return query

        async def main():
            print(await Tools().search("test"))

        if __name__ == "__main__":
            asyncio.run(main())
    """)
    assert not found(text, 201)


@pytest.mark.parametrize(
    "lookup",
    [
        "getattr(self, os.sep)",
        "getattr(Tools, os.sep)",
        "getattr(type(self), os.sep)",
        "getattr(self.__class__, os.sep)",
        "(lambda owner: getattr(owner, os.sep))(self)",
        "(find := getattr) and find(self, os.sep)",
        "getattr(globals()['Tools'], os.sep)",
        "vars(Tools)[os.sep]",
        "Tools.__dict__[os.sep]",
        "self.__getattribute__(os.sep)",
        "dir(self)",
        "inspect.getmembers(self)",
        "operator.methodcaller(os.sep)(self)",
        "operator.attrgetter('tidy')(self)",
        "eval('self.' + os.sep)",
        "hasattr(self, 'tidy')",
    ],
)
def test_no_rename_where_a_name_is_computed(lookup):
    text = tool(f"return str({lookup}) + self.tidy('a')", top="import inspect, operator, os", members=TIDY)
    assert safeties(text, 201) == [None]


@pytest.mark.parametrize(
    "other",
    [
        "getattr(os, os.sep, '')",
        "getattr(self.valves, os.sep, '')",
        "getattr(self, 'x', 'tidy')",
        "{'tidy': 1}",
        "eval('1 + 1')",
    ],
)
def test_a_lookup_elsewhere_is_no_obstacle(other):
    text = with_valves(body=f"return str({other}) + self.tidy('a')").replace(
        "    async def run", "    " + TIDY.replace("\n", "\n    ") + "\n    async def run"
    )
    result = fixed(text, unsafe=True)
    assert "def _tidy" in result
    assert result_of(result) == result_of(text)


NO_RENAME = {
    "named under main": tool("return self.tidy('a')", members=TIDY)
    + 'if __name__ == "__main__":\n    Tools.tidy("")\n',
    "overridden": tool("return self.tidy('a')", members=TIDY)
    + "class Other(Tools):\n    def tidy(self, text):\n        return text\n",
    "a foreign base": tool(
        "return self.tidy('a')", top='"""\ntitle: A\n"""\nfrom lib import Base', members=TIDY
    ).replace("class Tools:", "class Tools(Base):"),
    "a class decorator": tool(
        "return self.tidy('a')", top='"""\ntitle: A\n"""\nfrom lib import traced\n@traced', members=TIDY
    ),
    "dead code that may mean a namesake": tool("return self.tidy('a')\nself._unset.tidy()", members=TIDY)
    + "class Other:\n    def tidy(self):\n        pass\n",
    "another spelling": tool("return self.\N{FULLWIDTH LATIN SMALL LETTER T}idy('a')", members=TIDY),
}


@pytest.mark.parametrize("text", NO_RENAME.values(), ids=NO_RENAME)
def test_no_rename_where_other_code_may_know_the_name(text):
    assert safeties(text, 201) == [None]


def test_a_hook_loses_its_arguments_to_a_wrapper():
    text = """
        def logged(method):
            async def wrapper(self, body):
                return await method(self, body)
            return wrapper

        class Filter:
            @logged
            async def inlet(self, body: dict, __user__: dict = None):
                return body
    """
    (finding,) = found(text, 204)
    assert "'inlet' is never given '__user__'" in finding.message


STRAY = 'async def later(self):\n{0}    """Wait."""\n{0}    return ""\n'


@pytest.mark.parametrize(
    ("tail", "place"),
    [
        (STRAY.format(""), "at module level"),
        ("        " + STRAY.format(" " * 8), "inside 'run'"),
        ("def _fetch(word):\n    return word\n    " + STRAY.format(" " * 4), "inside '_fetch'"),
    ],
)
def test_a_tool_that_slipped_out(tail, place):
    (finding,) = findings(tool('return ""') + tail)
    assert finding.code == "OWU208"
    assert place in finding.message


@pytest.mark.parametrize(
    "tail",
    [
        STRAY.format("") + "Tools.later = later\n",
        STRAY.format("").replace("later", "_later"),
        "class Client:\n    pass\n" + STRAY.format(""),
    ],
)
def test_functions_with_self_that_are_in_their_place(tail):
    assert not found(tool('return ""') + tail, 208)


def test_tools_inside_the_valves_are_one_finding():
    text = IMPORTS + code("""
        class Tools:
            class Valves(BaseModel):
                unit: str = "C"

                def shown(self):
                    return self.unit

                async def run(self, __user__: dict = None):
                    return ""

                async def other(self, __user__: dict = None):
                    return ""

            valves = None
    """)
    assert codes(text) == ["OWU208"]


def test_a_hook_that_slipped_out():
    text = """
        class Filter:
            def inlet(self, body):
                return body

                def outlet(self, body):
                    return body
    """
    assert len(found(text, 208)) == 1


@pytest.mark.parametrize(("others", "result", "count"), [(8, "list", 1), (3, "list", 0), (8, "str", 0)])
def test_a_called_method_that_breaks_the_habit_of_many_tools(others, result, count):
    method = 'async def {}(self) -> {}:\n    """Look."""\n    return {}\n'
    members = [method.format(f"look{n}", "dict", '{"in": await self.folders()}') for n in range(others)]
    members.append(method.format("folders", result, f"{result}()"))
    assert len(found(tool('return ""', members="".join(members)), 201)) == count
