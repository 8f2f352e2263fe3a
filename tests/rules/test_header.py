"""OWU101 to OWU106 and OWU911."""

import pytest
from support import codes, findings, fixed, tool

from owui_lint.lint import analysed, lint
from owui_lint.plans.header import raise_required_version
from owui_lint.python.source import Source, parse
from owui_lint.server import frontmatter, versions

BODY = tool('return ""', top="import httpx, bs4")
HEADER = "title: Clock\nrequirements: httpx\n"


def check(text):
    return lint(Source(text))


def with_header(*entries):
    return "\n".join(['"""', "title: Clock", *entries, '"""', BODY])


@pytest.mark.parametrize(
    "top",
    [
        f'# A comment\n"""\n{HEADER}"""\n',
        f'#!/usr/bin/env python\n\n"""\n{HEADER}"""  # stays\n',
        f'\n"""\n{HEADER}"""\n',
        f'import os\n"""\n{HEADER}"""\n',
        f"'''\n{HEADER}'''\n",
        f'r"""\n{HEADER}"""\n',
        f'"""{HEADER}"""\n',
        f'"""\\\n{HEADER}"""\n',
        f'"""{HEADER.rstrip()}"""\n',
        f'\f"""\n{HEADER}"""\n',
        f'"""\f\n{HEADER}"""\n'.replace('"""', "'''"),
    ],
)
def test_hidden_header_is_moved_to_the_top(top):
    (finding,) = check(top + BODY)
    assert (finding.code, finding.safety, finding.fix.note) == ("OWU101", "safe", "")
    assert "'httpx'" in finding.message
    result = fixed(top + BODY)
    assert frontmatter.read(result) == {"title": "Clock", "requirements": "httpx"}
    assert result.count("#") == top.count("#")


@pytest.mark.parametrize(
    ("entry", "safety"),
    [
        ("requirements: beautifulsoup4>=4, Requests==2.34.2", "safe"),
        ("requirements: numpy>=1", "safe"),  # an indirect dependency
        ("requirements: numpy<99", "unsafe"),  # which a later installation may have in any newer version
        ("requirements: httpx, python-slugify", "unsafe"),
        ("requirements: httpx[anything]", "unsafe"),
        ("requirements: playwright", "unsafe"),  # only the Docker image has it
        ("requirements: git+https://example.org/a.git", "unsafe"),
        ("requirements: json", None),
        ("requirements: yaml", None),
        ("requirements: open_webui", None),
        ("requirements: pydantic==1.10.2", None),
        ("requirements: pydantic @ https://example.org/a", None),
        ("requirements: numpy>=99", None),
        ("requirements: httpx>=0.1,<2", None),
        ("required_open_webui_version: 0.6.0", "safe"),
        ("required_open_webui_version: 99.0.0", "unsafe"),
        ("required_open_webui_version: v0.6.0", "unsafe"),
        ('description: has """ inside', None),
    ],
)
def test_safety_of_switching_a_header_on(entry, safety):
    (finding,) = findings(f"'''\ntitle: Clock\n{entry}\n'''\n{BODY}", "0.12.4")
    assert (finding.code, finding.safety) == ("OWU101", safety)


def test_safety_follows_the_packages_of_the_target():
    text = f"'''\ntitle: Clock\nrequirements: httpx, fpdf2\n'''\n{BODY}"
    assert [finding.safety for finding in findings(text, "0.10.2")] == ["safe"]
    (finding,) = findings(text, "0.11.4")
    assert (finding.safety, finding.fix.note) == ("unsafe", "the server will now install fpdf2")


@pytest.mark.parametrize(
    ("top", "safety", "reason"),
    [
        (f'x = 1; """\n{HEADER}"""\n', None, "shares a line"),
        (f'"Doc"\nfrom __future__ import annotations\n"""\n{HEADER}"""\n', None, "__future__"),
        (f'r"""\n{HEADER}description: C:\\new\n"""\n', "unsafe", "backslashes"),
    ],
)
def test_headers_that_cannot_simply_move(top, safety, reason):
    (finding,) = check(top + BODY)
    assert finding.safety == safety and reason in finding.fix.reason


@pytest.mark.parametrize(
    "top",
    [
        "",
        '"""Tell the time."""\n',
        '# Notes\n"""\nThe API gives these fields.\n\nEach record has:\nid: a number\ntitle: its name\n"""\n',
        '"""  \n  title: Clock\n  requirements: httpx[http2]>=0.27, git+https://example.org/a.git,\n"""\n',
        '"""\ntitle: Clock\nRequirements: a running server and an API key\n"""\n',
        '"""\ntitle: Clock\nRequirements: none\n"""\n',
        '"""\ntitle: Clock\nrequirements:\n  - https://example.org/the_pipe.py\n"""\n',
        '"""\ntitle: Clock\nrequirements:\nversion: 1\n"""\n',
    ],
)
def test_headers_that_are_fine(top):
    assert check(top + BODY) == []


@pytest.mark.parametrize(
    ("written", "found", "meant"),
    [
        ("Requirements: httpx\n", "OWU102", "httpx"),
        ("requirements : httpx\n", "OWU102", "httpx"),
        ("requirements: httpx", "OWU102", "httpx"),
        ("requirements: httpx,\n    lxml\n", "OWU102", "httpx, lxml"),
        ("requirements:\n  - httpx>=0.1,<2\n  - lxml\n", "OWU102", "httpx>=0.1, httpx<2, lxml"),
        ("requirements: httpx\nversion: 1\nrequirements: lxml\n", "OWU102", "httpx, lxml"),
        ("Requirements: yaml, json\n", "OWU102", "pyyaml"),
        ("requirements: httpx lxml\n", "OWU103", "httpx, lxml"),
        ('requirements: ["httpx", "lxml"]\n', "OWU103", "httpx, lxml"),
        ("requirements: httpx, asyncio\n", "OWU104", "httpx"),
        ("requirements: None\n", "OWU104", None),
        ("requirements: httpx lxml, json\n", "OWU103 OWU104", "httpx, lxml"),
    ],
)
def test_requirements_that_install_nothing_are_mended_by_default(written, found, meant):
    text = f'"""\ntitle: Clock\n{written}"""\n{BODY}'
    assert codes(text) == found.split()
    assert frontmatter.read(fixed(text)).get("requirements") == meant
    assert codes(fixed(text)) == []


@pytest.mark.parametrize(
    ("written", "meant", "installed"),
    [
        ("Requirements: httpx, qrcodegen", "httpx, qrcodegen", "qrcodegen"),
        ("requirements: httpx[a,b]", "httpx[a], httpx[b]", "httpx[a], httpx[b]"),
        ("requirements: qrcodegen, json", "qrcodegen", "qrcodegen"),
    ],
)
def test_a_fix_that_installs_is_unsafe_and_names_the_packages(written, meant, installed):
    text = with_header(written)
    (finding,) = findings(text)
    assert fixed(text) == text
    assert finding.fix.note == f"the server will now install {installed}"
    assert frontmatter.read(fixed(text, unsafe=True))["requirements"] == meant


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("requirements: httpx  # the client", "OWU103"),
        ("requirements: pip install httpx", "OWU103"),
        ("requirements: httpx 0.27", "OWU103"),
        ("requirements: pydantic>=1,<2", "OWU103"),
        ("Requirements: pydantic==1.10.2", "OWU102"),
        ("Requirements: open-webui, exa_py", "OWU102"),
    ],
)
def test_unclear_or_harmful_requirements_get_no_fix(written, code):
    (finding,) = findings(with_header(written))
    assert (finding.code, finding.safety) == (code, None)


@pytest.mark.parametrize(
    ("value", "found", "safety"),
    [
        ("0.10.2", None, None),
        ("0.10", None, None),
        ("0.9.0+", None, None),
        ("0.9.0 or later", None, None),
        (">= 0.6.0", "OWU911", "safe"),
        ('"0.10.2"', "OWU911", "safe"),
        (">=0.6.0,<0.11", "OWU911", None),
        ("v0.9.0", "OWU105", "safe"),
        ("0.10.2+", "OWU105", "safe"),
        ("0.10+", "OWU105", "safe"),
        ("0.10.x", "OWU105", None),
        ("latest", "OWU105", None),
        (">= 0.11.0", "OWU105", "unsafe"),
        ("0.11.0", "OWU106", None),
        ("0.10.10", "OWU106", None),
        ("1", "OWU106", None),
        ("v0.11.0", "OWU106", None),
    ],
)
def test_required_version_against_the_target(value, found, safety):
    text = with_header(f"required_open_webui_version: {value}")
    own = [f for f in findings(text, "0.10.2", opt_in=True) if "header" in f.rule.check.__module__]
    assert [(finding.code, finding.safety) for finding in own] == ([(found, safety)] if found else [])


@pytest.mark.parametrize("key", ["Required_Open_WebUI_Version", "min-open-webui-version"])
def test_a_misspelt_version_key_is_mended(key):
    text = with_header(f"{key}: v0.9")
    assert codes(text) == ["OWU102"]
    assert fixed(text) == with_header("required_open_webui_version: 0.9.0")


def test_two_required_versions_are_not_chosen_between():
    text = with_header("required_open_webui_version: 0.9.0", "required_open_webui_version: 0.8.0")
    assert [(finding.code, finding.safety) for finding in findings(text)] == [("OWU102", None)]


@pytest.mark.parametrize(
    ("value", "raised"), [("0.5.0", "0.9.0"), (">= 0.5", "0.9.0"), ("0.9.1", "0.9.1"), ("soon", "soon")]
)
def test_the_required_version_is_only_ever_raised(value, raised):
    source = Source(with_header(f"required_open_webui_version: {value}"))
    text = source.text
    with analysed(source, parse(text), versions.NEWEST) as (ext,):
        for step in raise_required_version(ext, (0, 9, 0)):
            text = text[: step.span.start] + step.text + text[step.span.end :]
    assert text == with_header(f"required_open_webui_version: {raised}")


@pytest.mark.parametrize(
    ("listed", "advised"),
    [
        ("exa_py, open_webui", "exa_py"),
        ("json, yaml>=6", "pyyaml>=6"),
        ("pydantic==1.10.2, exa_py==1.0", "pydantic, exa_py==1.0"),
    ],
)
def test_the_remedy_asks_for_nothing_that_harms_the_server(listed, advised):
    [finding] = check(with_header(f"Requirements: {listed}"))
    assert finding.remedy == f"write one line 'requirements: {advised}'"
    assert check(with_header(f"requirements: {advised}")) == []


def test_a_lost_list_with_nothing_to_install_is_no_fault():
    assert check(with_header("Requirements: open_webui")) == []
