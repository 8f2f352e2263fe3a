"""OWU107 to OWU109."""

import zipfile

import pytest
from support import assert_marked, codes, findings, fixed, tool

from owui_lint.findings import Outcome
from owui_lint.lint import lint
from owui_lint.python.source import Source
from owui_lint.server import frontmatter, source


def extension(imports, requirements=None, body='return ""'):
    entry = f"requirements: {requirements}\n" if requirements is not None else ""
    return f'"""\ntitle: Clock\n{entry}"""\n' + tool(body, top=imports)


@pytest.mark.parametrize(
    "statement",
    [
        "import yaml, numpy.linalg, PIL.Image, cv2, torch",
        "import imghdr, tomllib, os.path",
        "from google.cloud import storage",
        "from google.cloud.storage import *",
        "import google",
        "from azure.identity import DefaultAzureCredential",
        "from playwright.async_api import async_playwright",
        "from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor",
        "import setuptools",
    ],
)
def test_modules_that_the_server_has(statement):
    assert codes(extension(statement), "0.12.4") == []


@pytest.mark.parametrize(
    ("statement", "module"),
    [
        ("import slugify", "slugify"),
        ("from slugify.special import CYRILLIC as table", "slugify"),
        ("from google import genai", "google.genai"),
        ("from google.genai.types import Part", "google.genai"),
        ("from google.cloud import vision", "google.cloud.vision"),
        ("import os, fpdf", "fpdf"),
    ],
)
def test_modules_that_it_lacks(statement, module):
    (finding,) = findings(extension(statement), "0.12.4")
    assert (finding.code, finding.outcome) == ("OWU107", Outcome.SAVE_FAILS)
    assert f"no module '{module}'" in finding.message


def test_the_verdict_follows_the_release():
    text = extension("from fpdf import FPDF\nimport ddgs")
    assert codes(text, "0.10.2") == []
    assert ["0.11.4 dropped fpdf2" in finding.message for finding in findings(text, "0.12.4")] == [True]
    assert ["brings ddgs" in finding.message for finding in findings(text, "0.6.5")] == [True]


@pytest.mark.parametrize(
    ("requirements", "is_reported"),
    [
        ("fpdf2", False),
        ("python-slugify", False),  # It might need anything.
        ("git+https://example.org/a.git", False),
        ("google-genai[aiohttp]", False),
        ("google-genai", True),
        ("requests, pydantic>=2", True),
        ("", True),
    ],
)
def test_a_requirement_may_provide_the_module(requirements, is_reported):
    assert codes(extension("import fpdf", requirements), "0.12.4") == ["OWU107"] * is_reported


def test_a_namespace_is_no_package_that_provides_anything():
    (finding,) = findings(extension("from google import genai", "google"), "0.12.4")
    assert finding.remedy == "add 'google-genai<=1.66.0' to the header's requirements"


@pytest.mark.parametrize(
    ("top", "test"),
    [
        ("from open_webui.env import VERSION", "VERSION < '0.11'"),
        ("import importlib.util", "importlib.util.find_spec('fpdf')"),
        ("import sys", "sys.platform == 'win32'"),
    ],
)
def test_an_import_in_a_call_may_be_behind_a_test(top, test):
    assert "OWU107" not in codes(extension(top, body=f"if {test}:\n    import fpdf\nreturn ''"))


@pytest.mark.parametrize(("module", "found"), [("fpdf", ["OWU107"]), ("habana_frameworks", [])])
def test_an_import_in_a_branch_counts_only_if_a_server_had_it(module, found):
    assert codes(extension("", body=f"if id(self):\n    import {module}\nreturn ''")) == found


def test_a_requirement_provides_what_it_needs():
    assert codes(extension("import fontTools", "fpdf2"), "0.12.4") == []


@pytest.mark.parametrize(
    "entry", ["Requirements: fpdf2", "requirements: lxml fpdf2", "requirements: see 1.0"]
)
def test_a_faulty_entry_is_one_mistake(entry):
    assert "OWU107" not in codes(f'"""\ntitle: Clock\n{entry}\n"""\n' + tool('return ""', top="import fpdf"))


@pytest.mark.parametrize(
    "imports",
    [
        "try:\n    import slugify\nexcept ImportError:\n    slugify = None",
        "try:\n    import tomllib\nexcept ImportError:\n    import slugify",
        "import contextlib\nwith contextlib.suppress(Exception):\n    import slugify",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import slugify",
        "import sys\nif sys.platform == 'win32':\n    import win32api",
        "import sys\nsys.path.append('/app/backend/data')\nimport slugify",
        "import subprocess\nsubprocess.run(['pip', 'install', 'python-slugify'])\nimport slugify",
        "import os\nos.system('pip install python-slugify')\nimport slugify",
        "def never_called():\n    import slugify",
    ],
)
def test_imports_that_are_provided_for(imports):
    assert codes(extension(imports)) == []


def test_an_import_in_a_call_is_reported_once():
    body = """
        if not self._is_ready():
            return "not yet"
        import slugify  # OWU107
        from slugify import slugify as make
        try:
            import qrcodegen
        except ImportError:
            return "install qrcodegen"
        from qrcodegen import QrCode
        return str([slugify, make, QrCode])
    """
    text = tool(body, members="def _is_ready(self): return bool(id(self))")
    assert_marked(text)
    assert findings(text)[0].outcome is Outcome.RAISES


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("", []),
        ("# A comment\n", []),
        ('"""\ntitle: Clock\n"""\n', []),
        ('"""\n  title: Clock\n  description: One line,\n    and another.\n\nProse.\n"""\n', []),
        ('"""\nProse alone.\n"""\n', []),
        ('"""\ntitle: Clock\nrequirements:\n"""\n', []),
        ('"""\ntitle: Clock\nrequirements: httpx,\n"""\n', ["httpx"]),
    ],
)
def test_dropped_packages_are_added_to_the_header(header, kept):
    text = header + tool('return ""', top="from fpdf import FPDF\nfrom google import genai")
    assert fixed(text) == text
    result = fixed(text, unsafe=True)
    listed = frontmatter.pip_arguments(frontmatter.read(result)["requirements"])
    assert [piece.partition("<=")[0] for piece in listed] == [*kept, "fpdf2", "google-genai"]
    assert codes(result) == codes(result, "0.8.12") == []
    assert all(line.rstrip(",") in result for line in text.split("\n"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (extension("import slugify"), "not known"),
        (extension("from langchain.text_splitter import CharacterTextSplitter"), "not known"),
        ('"""Tell the time."""\n' + tool('return ""', top="import fpdf"), "line 1"),
    ],
)
def test_no_requirement_is_guessed(text, reason):
    (finding,) = findings(text, "0.12.4")
    assert finding.safety is None and reason in finding.fix.reason


def test_a_module_that_the_dropped_package_still_has_gets_the_fix():
    (finding,) = findings(extension("from langchain.agents import create_agent"), "0.12.4")
    assert finding.fix.note.startswith("the server will now install langchain<=1.")


@pytest.mark.parametrize(
    ("requirement", "is_reported"),
    [
        ("pydantic<2", True),
        ("Pydantic==2.9.2", True),
        ("pydantic>=3", True),
        ("numpy==1.26.4", True),
        ("numpy~=1.26", True),
        ("numpy==1.*", True),
        ("open_webui", True),
        ("pydantic>=2", False),
        ("pydantic==2.13.4", False),
        ("pydantic~=2.0", False),
        ("numpy>=99", False),  # A server that is installed later may have it.
        ("numpy==99.0", False),
        ("playwright==1.0", False),
        ("pydantic<2; python_version<'3.9'", False),
        ("fpdf2==2.7.0", False),
    ],
)
def test_requirements_that_replace_a_package(requirement, is_reported):
    assert codes(extension("", requirement), "0.12.4") == ["OWU108"] * is_reported


def test_a_pin_is_judged_against_the_target():
    text = extension("", "pydantic==2.12.5")
    assert codes(text, "0.8.12") == []
    assert ["pydantic 2.13.4" in finding.message for finding in findings(text, "0.12.4")] == [True]


@pytest.mark.parametrize(
    ("written", "meant", "safety"),
    [
        ("yaml", "pyyaml", "safe"),
        ("PIL", "pillow", "safe"),
        ("cv2>=4", "opencv-python-headless>=4", "safe"),
        ("sklearn", "scikit-learn", "safe"),
        ("fitz", "pymupdf", "unsafe"),
    ],
)
def test_a_module_s_name_is_replaced_by_its_package_s(written, meant, safety):
    text = extension("", written)
    assert [(finding.code, finding.safety) for finding in findings(text)] == [("OWU109", safety)]
    assert fixed(text, unsafe=True) == extension("", meant)


@pytest.mark.parametrize("name", ["bs4", "dotenv", "Markdown", "fpdf", "google", "discord.py"])
def test_names_of_real_packages(name):
    assert codes(extension("", name), "0.12.4") == []


def test_a_release_that_is_read_from_its_wheel(tmp_path):
    def codes_on(text, *requirements):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.whl"
        lines = ["Name: open-webui", "Version: 0.99.0", *(f"Requires-Dist: {one}" for one in requirements)]
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("open_webui/models/users.py", "")
            wheel.writestr("open_webui-0.99.0.dist-info/METADATA", "\n".join(lines))
        return [finding.code for finding in lint(Source(text), source.load(path))]

    assert codes_on(extension("import pydub"), "pydantic==3.0") == ["OWU107"]
    assert codes_on(extension("import pydub"), "pydub==1.0; extra == 'all'") == []
    assert codes_on(extension("import fpdf, fontTools"), "fpdf2[crypto]==3.0") == []
    assert codes_on(extension("import slugify"), "pydantic==3.0") == ["OWU107"]
    assert codes_on(extension("import slugify"), "python-slugify==8.0") == []
    assert codes_on(extension("", "pydantic<3"), "pydantic==3.0") == ["OWU108"]


@pytest.mark.parametrize(
    ("handling", "is_reported"),
    [
        ('return f"Error: {error}"', True),
        ('text = "Error: " + str(error)\n    print(text)\n    return text', True),
        ("print(error)\n    raise", True),
        ('print(error)\n    return "a-b"', False),
        ("print(error)", False),
        ('if id(self):\n        return "a-b"\n    return str(error)', False),
    ],
)
def test_a_broad_handler_is_a_guard_only_with_a_fallback(handling, is_reported):
    work = 'try:\n    from slugify import slugify\n    return slugify("a b")\n'
    text = tool(f"{work}except Exception as error:\n    {handling}")
    assert ("OWU107" in codes(text)) is is_reported


def test_a_broad_handler_around_the_import_alone_is_a_guard():
    body = (
        'try:\n    import slugify\nexcept Exception as error:\n    return f"Install it: {error}"\nreturn "a"'
    )
    assert codes(tool(body)) == []
