"""What the rules and the surface say, held against the server."""

import json

import pytest
from client import group_of
from examples import PYTHON_RULES
from launch import needs_an_index
from support import codes, findings, fixed, run, sample, surface

from owui_lint.findings import Outcome
from owui_lint.rules import RULES


def save_fails(text):
    return any(finding.outcome is Outcome.SAVE_FAILS for finding in findings(text, opt_in=True))


each_rule = pytest.mark.parametrize("rule", PYTHON_RULES.values(), ids=PYTHON_RULES)
TOOLS = {name: sample(name) for name in ("guide_tool", "typed_tool", "messy_tool")}
TOOLS |= {
    f"{rule.code} corrected": rule.corrected
    for rule in PYTHON_RULES.values()
    if group_of(rule.corrected) == "tools"
}
TOOLS |= {
    f"{code} faulty": RULES[code].faulty
    for code in RULES
    if code.startswith(("OWU30", "OWU31", "OWU004", "OWU201"))
}
TOOLS = {name: text for name, text in TOOLS.items() if not save_fails(text) and not needs_an_index(text)}


@each_rule
def test_the_save_fails_exactly_where_a_finding_says_so(server, rule):
    outcomes = {finding.outcome for finding in findings(rule.faulty, opt_in=True)}
    if Outcome.SAVE_MAY_FAIL not in outcomes and not needs_an_index(rule.faulty):
        assert (server.save(rule.faulty, group_of(rule.faulty)) is None) == (Outcome.SAVE_FAILS in outcomes)
    assert needs_an_index(rule.corrected) or server.save(rule.corrected, group_of(rule.corrected))


def test_a_file_with_many_faults_loads_once_fixed(server):
    assert server.save(fixed(sample("messy_tool"), unsafe=True))


@pytest.mark.parametrize("text", TOOLS.values(), ids=TOOLS)
def test_the_surface_is_what_the_model_receives(server, text):
    name, expected = server.save(text), surface(text)
    _, (request,) = server.chat(tool=name)
    assert expected["unknown"] == []
    assert [entry["function"] for entry in request["tools"]][: len(expected["tools"])] == expected["tools"]
    stored = server.get(f"v1/tools/id/{name}").json()
    assert (stored["meta"]["manifest"], len(stored["specs"])) == (
        expected["frontmatter"],
        len(expected["tools"]),
    )


@pytest.mark.parametrize("number", [204, 609])
def test_tools_that_fail_every_chat(server, number):
    rule = RULES[f"OWU{number}"]
    assert server.chat(tool=server.save(rule.faulty))[0].get("error")
    assert not server.chat(tool=server.save(rule.corrected))[0].get("error")


@pytest.mark.parametrize(
    ("number", "call", "faulty", "corrected"),
    [
        (309, {"later": {}}, "FieldInfo", "13:00"),
        (312, {"weekday": {"day": "2024-01-02"}}, "no attribute", "1"),
        (404, {"now": {}}, "generator object", "noon"),
        (405, {"now": {}}, "coroutine object", "noon"),
        (406, {"ring": {}}, "malformed", "The bell has rung."),
        (407, {"now": {}}, '"noon"', "Monday"),
        (502, {"greet": {}}, "NoneType", "Hello Ada"),
        (503, {"greet": {}}, "no attribute", "Hello Ada"),
        (511, {"now": {}}, "no attribute", "noon"),
        (601, {"now": {}}, "no attribute", "noon in UTC"),
        (603, {"now": {}}, "noon in UTC", "noon in CET"),
        (605, {"now": {}}, "not subscriptable", "noon in UTC"),
        (802, {"greet": {}}, "coroutine", "Hello Ada"),
        (804, {"greet": {}}, "unexpected keyword", "Hello Ada"),
        (805, {"address": {}}, "no attribute", ""),
    ],
)
def test_what_a_tool_call_gives_the_model(server, number, call, faulty, corrected):
    rule = RULES[f"OWU{number}"]
    before, after = (
        server.chat(call, server.save(text))[1][-1]["messages"][-1]["content"]
        for text in (rule.faulty, rule.corrected)
    )
    assert faulty in before and corrected in after and faulty not in after.replace('"noon",', "")


@pytest.mark.parametrize("number", [701, 702, 704])
def test_pipes(server, number):
    rule = RULES[f"OWU{number}"]
    before, after = (server.chat(model=server.enable(text))[0] for text in (rule.faulty, rule.corrected))
    assert "noon" not in json.dumps(before) and "noon" in json.dumps(after)


def test_a_filter(server):
    faulty = RULES["OWU703"].faulty
    server.enable(faulty, everywhere=True)
    assert server.chat()[0].get("error")
    server.remove_all()
    server.enable(fixed(faulty), everywhere=True)
    assert server.chat()[1][0]["temperature"] == 0


@pytest.mark.parametrize("hook", ["inlet", "request"])
@pytest.mark.parametrize("result", ['"Refused."', 'body["messages"]', "body, True"])
def test_a_filter_that_returns_no_dict(server, hook, result):
    text = f'"""\ntitle: A\n"""\nclass Filter:\n    def {hook}(self, body):\n        return {result}\n'
    assert codes(text) == ["OWU703"]
    server.enable(text, everywhere=True)
    assert server.chat()[0].get("error")


def test_an_action(server):
    rule, (reply, _) = RULES["OWU706"], server.chat()
    body = {"model": "mock", "chat_id": reply["chat_id"], "id": reply["id"], "session_id": "tests"}
    faulty, corrected = (server.enable(text, everywhere=True) for text in (rule.faulty, rule.corrected))
    assert server.post(f"chat/actions/{faulty}.export.pdf", body).status_code == 400
    assert server.post(f"chat/actions/{corrected}.export_pdf", body).ok


def test_an_event_function(server, tmp_path):
    template = (
        '"""\ntitle: Mark\n"""\nclass Event:\n    async def event(self, {0}):\n        open({1!r}, '
        '"w").close()\n'
    )
    texts = [template.format(name, str(tmp_path / name)) for name in ("body", "event")]
    assert [codes(text) for text in texts] == [["OWU702"], []]
    for text in texts:
        server.enable(text)
    server.chat()
    assert [path.name for path in tmp_path.iterdir()] == ["event"]


@pytest.mark.parametrize(("kind", "code"), [("tools", "OWU601"), ("functions", "OWU703")])
def test_a_real_export_is_checked_fixed_and_imported_again(server, tmp_path, kind, code):
    name, path = server.save(RULES[code].faulty, kind), tmp_path / "export.json"
    path.write_bytes(server.get(f"v1/{kind}/export").content)
    (before,) = json.loads(path.read_bytes())
    assert f"export.json#{name}:" in run("owui-check", path.name, cwd=tmp_path).stdout
    assert run("owui-fix", path.name, cwd=tmp_path).returncode == 0
    (after,) = json.loads(path.read_bytes())
    assert after == before | {"content": fixed(RULES[code].faulty)}
    server.remove_all()
    assert server.post(f"v1/{kind}/create", after).ok  # as the page's import button does
