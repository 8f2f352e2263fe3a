"""Extensions are used on the server before and after they are fixed, alone and by two users at once."""

import json
from functools import partial

import pytest
from client import at_once, group_of
from examples import FIXABLE, fixed_example
from generated import ORDINARY, REFUSALS, TRAPS, assemble, inlet
from host import SECRET, Failed, harms, worked
from launch import needs_an_index
from support import findings, fixed

from owui_lint.findings import Outcome

OFFLINE = {name: piece for name, piece in (ORDINARY | TRAPS).items() if "requests" not in piece.top}
# With these the call itself is right, so no fix has a reason to change its result.
RIGHT_RESULTS = {Outcome.WORKS_TODAY, Outcome.MODEL_MISLED, Outcome.SERVER_STALLS}
SIGNS_OF_FAILURE = ('"error"', "<coroutine", "annotation=", "malformed")
ARGUMENTS = {"integer": 1, "number": 1.5, "boolean": True, "array": [], "object": {}}


@pytest.fixture(scope="module")
def users(running):
    return [running, running.another_user()]


def judged(text):
    return Failed(text) if text is None or any(sign in text for sign in SIGNS_OF_FAILURE) else text


def call_tool(name, spec, user):
    properties, required = spec["parameters"]["properties"], spec["parameters"].get("required", [])
    arguments = {key: ARGUMENTS.get(properties[key].get("type"), "Oslo") for key in required}
    return judged(user.call_tool(name, spec["name"], **arguments))


def chat(model, user, say="hello"):
    """The reply's text, and what the model was asked."""
    reply = user.reply(say, model=model)
    if reply.get("error"):
        return Failed(str(reply["error"]))
    parts = [part for item in reply.get("output", ()) for part in item.get("content", ())]
    asked = {
        key: value for request in user.model.requests[-1:] for key, value in request.items() if key != "tools"
    }
    return judged(json.dumps([[part.get("text") for part in parts], asked]))


def click(name, user):
    response = user.action(name)
    return response.text if response.ok else Failed(response.text)


def ways_in(server, text):
    """Each way to use the extension, as a function of the user."""
    name = server.save(text, group_of(text))
    if name is None:
        return {}
    stored = server.get(f"v1/{group_of(text)}/id/{name}").json()
    if "specs" in stored:
        return {spec["name"]: partial(call_tool, name, spec) for spec in stored["specs"]}
    server.switch_on(name, everywhere=stored["type"] != "pipe")
    if stored["type"] == "action":
        return {"action": partial(click, name)}
    models = [model["id"] for model in server.get("models").json()["data"] if model["id"].startswith(name)]
    return {"chat": partial(chat, models[0] if models else "mock")}


def use(users, text):
    """What came of each use. Nothing if the save fails."""
    results = {}
    for label, way in ways_in(users[0], text).items():
        users[0].model.requests.clear()
        results[label] = way(users[0])
        results[f"{label}, twice at once"] = at_once(*(partial(way, user) for user in users))
    users[0].remove_all()
    return results


@pytest.mark.parametrize("rule", FIXABLE.values(), ids=FIXABLE)
def test_a_fixed_example_works_like_the_corrected_one(users, rule):
    result = fixed_example(rule)
    assert result != rule.faulty
    if needs_an_index(result):
        pytest.skip("the fix has the server install a package")
    before, after = use(users, rule.faulty), use(users, result)
    assert after and all(map(worked, after.values())), after
    assert result == rule.corrected or after == use(users, rule.corrected)
    outcomes = {found.outcome for found in findings(rule.faulty, opt_in=True) if found.code == rule.code}
    if outcomes <= RIGHT_RESULTS:
        assert harms({label: before[label] for label in after}, after) == {}


@pytest.mark.parametrize("name", OFFLINE)
def test_a_safe_fix_changes_no_call_that_worked(users, name):
    # The ordinary fault sees to it that the file is fixed, even where the trap is left alone.
    text = assemble([OFFLINE[name], *[ORDINARY["no default"]] * (name in TRAPS)])
    before = use(users, text)
    assert before and harms(before, use(users, fixed(text))) == {}


@pytest.mark.parametrize("refusal", REFUSALS, ids=range(len(REFUSALS)))
def test_a_fixed_filter_lets_no_secret_through(server, refusal):
    server.enable(fixed(inlet(refusal)), everywhere=True)
    assert SECRET not in json.dumps(server.chat(SECRET)[1])
