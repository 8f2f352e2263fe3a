"""A server with saved valves goes from 0.8.12 to the newest release, by the commands of docs/upgrading.md."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from client import group_of
from launch import environment_for, mock_model, serving
from projects import reported
from support import BIN, ROOT, sample, tool

GUIDE = (ROOT / "docs/upgrading.md").read_text(encoding="utf-8")
EXPORT, CHECK, FIX, FOR_PASTING, UPDATE = re.findall(r"```sh\n(.*?)```", GUIDE, re.S)
OVERVIEW = re.search(r"```text\n(.*?)```", GUIDE, re.S)[1]

EXTENSIONS = {path.stem: path.read_text() for path in Path(__file__).with_name("extensions").glob("*.py")}
VALVES = {"greeter": {"greeting": "Hei"}, "stamp": {"stamp": "checked"}, "census": {"label": "Users"}}
ACTIVE = {"census": True, "plain": True, "retired": False, "stamp": True}
EVERYONE = [{"principal_type": "user", "principal_id": "*", "permission": "read"}]


def shell(script, folder, server):
    variables = {
        "URL": server.url,
        "TOKEN": server.http.headers["Authorization"].removeprefix("Bearer "),
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "127.0.0.1",
    }
    return subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def succeed(script, folder, server):
    done = shell(script, folder, server)
    assert done.returncode == 0, done.stdout + done.stderr


def install(server):
    for name, text in sorted(EXTENSIONS.items()):
        entry = {
            "id": name,
            "name": name,
            "content": text,
            "meta": {"description": ""},
            "access_grants": EVERYONE,
        }
        server.post(f"v1/{group_of(text)}/create", entry).raise_for_status()
    for name, is_active in ACTIVE.items():
        if is_active:
            server.switch_on(name, everywhere="class Filter" in EXTENSIONS[name])
    for name, values in VALVES.items():
        server.set_valves(name, values, group_of(EXTENSIONS[name])).raise_for_status()
    server.set_valves("greeter", {"mark": "!"}, user=True).raise_for_status()


def switches(server):
    return {entry["id"]: entry["is_active"] for entry in server.get("v1/functions/").json()}


def zone_text(server):
    _, (request,) = server.chat(tool="clock")
    return request["tools"][0]["function"]["parameters"]["properties"]["zone"]["description"]


def check_stamp_and_census(server):
    server.model.requests.clear()
    server.api_call().raise_for_status()
    assert server.model.requests[0]["stop"] == ["checked"]
    assert (
        server.api_call(model="census").json()["choices"][0]["message"]["content"] == "Users: 1, then pending"
    )


@pytest.fixture
def release(tmp_path):
    """Starts the old or the new release on one database, with the admin signed in."""
    programs = {"old": Path(os.environ["OLD_OPEN_WEBUI"], "bin/open-webui"), "new": BIN / "open-webui"}
    session = {}

    @contextmanager
    def start(name):
        with serving(programs[name], environment, model, tmp_path / f"{name}.log") as server:
            if not session:
                server.sign_up()
                session.update(server.http.headers)
            server.http.headers.update(session)
            yield server

    with mock_model() as model:
        environment = environment_for(tmp_path, model)
        yield start


def test_the_upgrade(tmp_path, release):
    with release("old") as old:
        install(old)
        check_stamp_and_census(old)
        succeed(EXPORT, tmp_path, old)

    checked = shell(CHECK, tmp_path, old)
    overview = checked.stdout.partition("\n\n")[0]
    assert (checked.returncode, sorted(overview.splitlines())) == (1, OVERVIEW.splitlines())
    # The clock's code stays as it is, so its stored specs remain as a finding.
    assert "1 remaining" in shell(FIX, tmp_path, old).stderr
    shell(FOR_PASTING, tmp_path, old)
    fixed = {
        e["id"]: e["content"] for path in tmp_path.glob("fixed/*") for e in json.loads(path.read_bytes())
    }
    changed = {name: text for name, text in fixed.items() if text != EXTENSIONS[name]}
    assert {path.stem: path.read_text() for path in tmp_path.glob("paste/*")} == changed

    with release("new") as new:
        check_the_damage(new)
        succeed(UPDATE, tmp_path, new)
        check_the_repair(new)
        succeed(EXPORT, tmp_path, new)
        succeed(CHECK, tmp_path, new)


def test_what_is_said_of_stored_tools(tmp_path, release):
    def stale(*flags):
        return reported(tmp_path, "--select=OWU020", *flags, "tools.json")

    with release("old") as old:
        sound = [old.save(sample(name)) for name in ("typed_tool", "messy_tool")]
        unsavable = old.save(tool('return "ran"', ", unit: Unit = 1", members="Unit = int"))
        unloadable = old.save(tool('return "ran"', top="from open_webui.utils.middleware import deep_merge"))
        succeed(EXPORT, tmp_path, old)
    assert all(sound) and stale("--owui-version=0.8.12") == []
    told = shell(CHECK, tmp_path, old).stdout
    assert re.search(f"{unsavable}: .* its next save will fail", told)
    assert re.search(f"{unloadable}: .* will fail to load, in a chat", told)

    with release("new") as new:
        assert new.call_tool(unsavable, "run") == "ran"
        assert new.call_tool(unloadable, "run") is None
        for entry in new.get("v1/tools/export").json():
            assert new.post(f"v1/tools/id/{entry['id']}/update", entry).ok == (entry["id"] in sound)
        succeed(EXPORT, tmp_path, new)
    assert stale() == []


def check_the_damage(server):
    """It is as the check said."""
    server.get("models?refresh=true")
    assert "Ada" not in server.call_tool("greeter", "greet")
    assert zone_text(server) == "An IANA time zone,"
    assert "stop" not in server.model.requests[0]
    assert switches(server) == ACTIVE | {"stamp": False}


def check_the_repair(server):
    server.get("models?refresh=true")
    assert switches(server) == ACTIVE
    assert server.call_tool("greeter", "greet") == "Hei Ada!"
    assert zone_text(server) == "An IANA time zone,\nsuch as Europe/Oslo."
    assert server.model.requests[0]["stop"] == ["checked"]
    assert "Users: 1, then pending" in json.dumps(server.reply(model="census"))
    check_stamp_and_census(server)
    assert [grant["principal_id"] for grant in server.get("v1/tools/id/greeter").json()["access_grants"]] == [
        "*"
    ]
