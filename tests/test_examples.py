"""Every example in the documentation is a test."""

import re
import shlex
import shutil
import sys

import pytest
from examples import PYTHON_RULES, fixed_example
from support import ROOT, codes, findings, run, sample

from owui_lint.maintain.rule_pages import pages
from owui_lint.plans.steps import SAFE
from owui_lint.rules import RULES

each_rule = pytest.mark.parametrize("rule", PYTHON_RULES.values(), ids=PYTHON_RULES)


@each_rule
def test_faulty_example_gets_its_own_finding_alone(rule):
    expected = "OWU001" if rule.code == "OWU010" and sys.version_info < (3, 12) else rule.code
    found = codes(rule.faulty, opt_in=rule.is_opt_in)
    assert [code for code in found if code == expected or not RULES[code].is_opt_in] == [expected]


@each_rule
def test_corrected_example_is_clean(rule):
    assert codes(rule.corrected) == []
    assert rule.code not in codes(rule.corrected, opt_in=True)


@each_rule
def test_a_rule_has_a_fix_exactly_if_its_page_says_so(rule):
    own = [finding for finding in findings(rule.faulty, opt_in=True) if finding.code == rule.code]
    assert any(finding.safety for finding in own) == rule.has_fix
    if rule.has_fix:
        assert codes(fixed_example(rule)) == []
        assert rule.code not in codes(fixed_example(rule), opt_in=True)


@each_rule
def test_message_is_one_line_with_a_problem_and_a_remedy(rule):
    for finding in findings(rule.faulty, opt_in=True):
        assert finding.message.isprintable()
        assert finding.description and finding.remedy


@each_rule
def test_a_fix_says_why_it_is_safe_or_why_not(rule):
    for fix in filter(None, (finding.fix for finding in findings(rule.faulty, opt_in=True))):
        assert fix.proof if fix.safety == SAFE else fix.reason


def test_a_tool_written_as_the_guides_teach_is_clean():
    assert codes(sample("guide_tool")) == []


def test_generated_pages_are_current():
    stored = {name: (ROOT / "docs" / name).read_text(encoding="utf-8") for name in pages()}
    assert stored == pages(), "run: python -m owui_lint.maintain.rule_pages"
    assert {f"rules/{path.name}" for path in (ROOT / "docs/rules").iterdir()} <= stored.keys()


def test_readme_shows_real_output(tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs/example.py", tmp_path / "docs")
    session = re.search(r"```console\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)[1]
    steps = re.findall(r"(?m)^\$ .*\.venv/bin/(owui-.*)\n((?:(?!\$ ).*\n)*)", session)
    assert len(steps) == 2
    for command, shown in steps:
        done = run(*shlex.split(command), cwd=tmp_path)
        assert done.stdout + done.stderr == shown


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_ci_recipes_run(tmp_path):
    shutil.copy(ROOT / "docs/example.py", tmp_path)
    commands = re.findall(
        r"(?m)^ +- (?:run: )?(owui-check [^>\n]*)", (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    )
    results = [run(*command.split(), cwd=tmp_path) for command in commands]
    assert [done.returncode for done in results] == [1, 0, 1]
    assert all("OWU601" in done.stdout for done in results)
