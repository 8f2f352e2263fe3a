"""OWU020."""

import copy
import json

import pytest
from projects import export, owui_check, owui_fix, reported, write
from support import code, surface, tool

from owui_lint.rules import RULES

CLOCK = code('''
    class Tools:
        async def now(self, zone: str, days: int | None = None, __user__=None) -> str:
            """Tell the time.

            :param zone: First line
                second line.
            :param days: Days to add.
            """
            return self._wipe()

        def _wipe(self) -> str:
            return "wiped"
''')


def messages(folder, specs, text=CLOCK, *flags):
    write(folder, {"t.json": export(clock={"content": text, "specs": specs})})
    found = json.loads(owui_check(folder, "--format=json", "t.json", *flags).stdout)
    return [(entry["line"], entry["message"]) for entry in found if entry["code"] == "OWU020"]


def saved_on(release):
    return copy.deepcopy(surface(CLOCK, release)["tools"])


def test_the_example(tmp_path):
    write(tmp_path, {"faulty.json": RULES["OWU020"].faulty, "corrected.json": RULES["OWU020"].corrected})
    assert reported(tmp_path, "faulty.json", "corrected.json") == [("OWU020", 5)]


def test_specs_of_an_old_release(tmp_path):
    (cut, helper) = messages(tmp_path, saved_on("0.6.5"))
    assert cut[0] == 2 and "out of date for 'zone' of 'now'" in cut[1]
    assert helper[0] == 11 and "still offer '_wipe'" in helper[1] and "save the tool again" in helper[1]
    assert messages(tmp_path, saved_on("0.6.5"), CLOCK, "--owui-version=0.6.5") == []
    assert messages(tmp_path, saved_on("0.6.5"), CLOCK, "--upgrade-from=0.6.5") == [cut, helper]
    assert "needs a person; save it again" in owui_check(tmp_path, "--upgrade-from=0.6.5", "t.json").stdout


def test_what_tells_the_model_the_same_is_no_difference(tmp_path):
    (spec,) = saved_on(None)
    spec["description"] = "Tidied."
    fields = spec["parameters"]["properties"]
    fields["__user__"] = {"type": "object"}
    fields["zone"] |= {"type": "str", "description": "First line second line."}
    fields["days"] = {"anyOf": [{"type": "integer"}, {"type": "null"}], "description": "Days to add."}
    assert messages(tmp_path, [spec]) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda schema: schema["properties"].pop("days"),
        lambda schema: schema["properties"]["days"].update(type="string"),
        lambda schema: schema["required"].append("days"),
    ],
)
def test_a_parameter_that_differs(tmp_path, change):
    specs = saved_on(None)
    change(specs[0]["parameters"])
    ((_, message),) = messages(tmp_path, specs)
    assert "'days' of 'now'" in message


def test_a_tool_that_the_specs_lack(tmp_path):
    ((_, message),) = messages(tmp_path, saved_on(None), CLOCK.replace("_wipe", "wipe"))
    assert "lack 'wipe'" in message


def test_an_unknown_base_class_may_bring_tools_but_no_hidden_ones(tmp_path):
    text = "from kit import Base\n" + CLOCK.replace("class Tools:", "class Tools(Base):")
    assert messages(tmp_path, [{"name": "inherited"}], text) == []
    assert len(messages(tmp_path, [{"name": "_wipe"}], text)) == 1


@pytest.mark.parametrize("specs", [[], None, "text", [1], [{"name": 1}]])
def test_what_holds_no_specs(tmp_path, specs):
    assert messages(tmp_path, specs) == []


def test_the_remedy_names_what_stops_the_next_save(tmp_path):
    text = tool('return ""', ", when: Missing", members="def _wipe(self): ...")
    ((_, message),) = messages(tmp_path, [{"name": "run"}, {"name": "_wipe"}], text)
    assert "the next save will fail, so first mend OWU307 on line 3, then save" in message
    assert "(its next save will fail)" in owui_check(tmp_path, "t.json").stdout


def test_fixed_code_is_saved_anyway(tmp_path):
    assert messages(tmp_path, saved_on("0.6.5"), CLOCK.replace("__user__=None", "*, __user__"))
    assert owui_fix(tmp_path, "t.json").returncode == 0
