"""A server with saved valves goes from 0.8.12 to the newest release, by the commands of docs/upgrading.md."""

import json
import os
import re
import subprocess
from pathlib import Path

from client import group_of
from launch import environment_for, mock_model, serving
from support import BIN, ROOT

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


def test_the_upgrade(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    with mock_model() as model:
        environment = environment_for(tmp_path, model)
        old_program = Path(os.environ["OLD_OPEN_WEBUI"], "bin/open-webui")
        with serving(old_program, environment, model, tmp_path / "old.log") as old:
            old.sign_up()
            install(old)
            check_stamp_and_census(old)
            succeed(EXPORT, work, old)

        checked = shell(CHECK, work, old)
        assert checked.returncode == 1 and checked.stdout.startswith(OVERVIEW), checked.stdout
        # The clock's code stays as it is, so its stored specs remain as a finding.
        assert "1 remaining" in shell(FIX, work, old).stderr
        shell(FOR_PASTING, work, old)
        fixed = [entry for path in work.glob("fixed/*.json") for entry in json.loads(path.read_bytes())]
        changed = {
            entry["id"]: entry["content"] for entry in fixed if entry["content"] != EXTENSIONS[entry["id"]]
        }
        assert {path.stem: path.read_text() for path in work.glob("paste/*")} == changed

        with serving(BIN / "open-webui", environment, model, tmp_path / "new.log") as new:
            new.http.headers["Authorization"] = old.http.headers["Authorization"]
            check_the_damage(new)
            succeed(UPDATE, work, new)
            check_the_repair(new)
            succeed(EXPORT, work, new)
            succeed(CHECK, work, new)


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
