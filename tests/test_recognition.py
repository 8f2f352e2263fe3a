"""Which files are extensions, and which class the server would load."""

import sysconfig
from pathlib import Path

import flake8
import libcst
import pydantic
import pytest
from support import assert_marked, code, codes, run

from owui_lint.lint import lint
from owui_lint.python.source import Source

ORDINARY = [
    "",
    "class Filter:\n    def filter(self, record):\n        return True\n",
    "class Event:\n    def set(self):\n        pass\n",
    "import argparse\nclass Action(argparse.Action):\n    def action(self):\n        pass\n",
    "from sdk import Resource\nclass Tools(Resource):\n    def create(self):\n        pass\n",
    "class Tools:\n    def __init__(self, client):\n        pass\n    def list(self):\n        pass\n",
    "class Tools:\n    HAMMER = 1\n",
    'TEMPLATE = """\nclass Filter:\n    def inlet(self, body):\n        pass\n"""\n',
    "from open_webui.models.tools import Tools\nprint(Tools.get_tools())\n",
    '"""\nAuthor: Someone\nLicense: MIT\n"""\nclass Pipe:\n    def send(self):\n        pass\n',
    "from base import Base\nclass Filter(Base):\n    def request(self, body):\n        pass\n",
    "class Filter:\n    def broken(:\n",
    '"""\ntitle: Loader\n"""\nfrom package import Pipe\nclass Helper:\n    pass\n',
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_python_is_left_alone(text):
    assert lint(Source(text), is_selected=lambda _: True) is None


def test_installed_libraries_get_no_finding(tmp_path):
    folders = [
        sysconfig.get_path("stdlib"),
        *(Path(module.__file__).parent for module in (flake8, libcst, pydantic)),
    ]
    done = run(
        "owui-check",
        "--format=concise",
        "--extend-select=OWU9",
        "--exclude=site-packages",
        *folders,
        cwd=tmp_path,
    )
    assert done.stdout == ""


def test_pipeline_files_need_opting_in():
    text = "class Pipeline:\n    def pipe(self, user_message, body):\n        pass\n"
    assert (codes(text), codes(text, opt_in=True)) == ([], ["OWU905"])


CASES = {
    "the last of two classes wins": '''
        class Tools:
            def old(self):
                pass
        class Tools:
            def new(self):  # OWU401
                """New."""
                return ""
    ''',
    "a data model beside a pipe": """
        from pydantic import BaseModel
        class Action(BaseModel):
            name: str
        class Pipe:
            async def pipe(self, body):
                return ""
    """,
    "a data model that outranks the entry class": """
        from pydantic import BaseModel
        class Filter(BaseModel):  # OWU006
            name: str
        class Action:
            async def action(self, body):
                pass
    """,
    "the Tools table and an Event beside a filter": """
        from asyncio import Event
        from open_webui.models.tools import Tools
        class Filter:
            async def inlet(self, body):
                return body
    """,
    "an import that the class replaces": '''
        from open_webui.models.tools import Tools
        class Tools:
            async def run(self):
                """Run."""
                return ""
    ''',
    "an entry class bound by assignment": '''
        class Weather:
            def run(self):  # OWU401
                """Run."""
                return ""
        Tools = Weather
    ''',
    "valves from a base in the file": """
        from pydantic import BaseModel
        class Base:
            def __init__(self):
                self.valves = self.Valves()
        class Pipe(Base):
            class Valves(BaseModel):
                a: int = 1
            async def pipe(self, body):
                return ""
    """,
    "a base that cannot be read": """
        from pydantic import BaseModel
        from elsewhere import Base  # OWU107
        class Pipe(Base):
            class Valves(BaseModel):
                a: int = 1
    """,
    "members attached after the class": """
        from pydantic import BaseModel
        class Pipe:
            async def pipe(self, body):
                return ""
        class Settings(BaseModel):
            a: int = 1
        def init(self):
            self.valves = self.Valves()
        Pipe.Valves = Settings
        Pipe.__init__ = init
    """,
    "attached valves that nothing assigns": """
        from pydantic import BaseModel
        class Pipe:
            async def pipe(self, body):
                return ""
        class Settings(BaseModel):  # OWU601
            a: int = 1
        Pipe.Valves = Settings
    """,
    "valves as a property with a setter": """
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                a: int = 1
            @property
            def valves(self):
                return self._valves
            @valves.setter
            def valves(self, value):
                self._valves = value
            async def pipe(self, body):
                return ""
    """,
    "a stub that takes its hook from an installed package": '''
        """
        title: Stub
        requirements: clock
        """
        from clock import Pipe as Base
        class Pipe(Base):
            id = "clock"
    ''',
    "code that only runs as a script": """
        import asyncio
        class Pipe:
            async def pipe(self, body):
                return ""
        if __name__ == "__main__":
            asyncio.run(Pipe().pipe({}))
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_shapes_of_real_files(text):
    assert_marked(text)


def test_event_functions_need_their_release():
    text = code("class Event:\n    async def event(self, event):\n        pass\n")
    assert (codes(text, "0.9.6"), codes(text, "0.10.0")) == (["OWU006"], [])
