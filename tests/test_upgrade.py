"""`--upgrade-from`, `--output-dir` and `owui-source`."""

import json
import zipfile

import pytest
from projects import export, owui_check, owui_fix, reported, write
from support import code, run, tool

FROM = "--upgrade-from=0.8.12"
USERS = "from open_webui.models.users import Users"
CLEAN = tool('return ""')
SYNC = tool('return ""', keyword="def")
NOT_AWAITED = tool('user = Users.get_user_by_id("a")\nreturn user.name if user else ""', top=USERS)
IN_HELPER = tool(
    "time.sleep(1)\nreturn self._name()",
    ", __user__",
    top=f"import time\n{USERS}",
    members='def _name(self):\n    user = Users.get_user_by_id("a")\n    return user.name if user else ""',
)
GUARD = code("""
    from open_webui.utils.pdf_generator import PDFGenerator

    class Filter:
        def inlet(self, body):
            return body
""")


def test_only_what_the_upgrade_changes_is_reported(tmp_path):
    write(tmp_path, {"a.py": IN_HELPER})
    assert {code for code, _ in reported(tmp_path)} == {"OWU402", "OWU501", "OWU802"}
    assert reported(tmp_path, FROM) == reported(tmp_path, "--upgrade-from=v0.8.12") == [("OWU802", 5)]
    assert (
        reported(tmp_path, FROM, "--owui-version=0.8.12") == reported(tmp_path, "--upgrade-from=0.9.0") == []
    )


def test_a_fault_of_both_releases_is_no_change_though_its_message_differs(tmp_path):
    write(tmp_path, {"a.py": tool('return ""', top="from open_webui.models.users import Userz")})
    old, new = (owui_check(tmp_path, f"--owui-version={number}").stdout for number in ("0.8.12", "0.12.4"))
    assert old != new and "OWU801" in old and "OWU801" in new
    done = owui_check(tmp_path, FROM)
    assert (done.returncode, done.stdout.split("\n")[0]) == (
        0,
        "./a.py: fine; 1 error that it has today will stay",
    )


def test_code_that_does_not_parse_is_not_called_fine(tmp_path):
    write(tmp_path, {"a.py": NOT_AWAITED + "def broken(:"})
    assert owui_check(tmp_path, FROM).stdout.startswith("./a.py: not checked: it does not parse")


def test_people_get_a_line_for_each_extension_first(tmp_path):
    functions = export(guard=GUARD, retired={"content": GUARD, "is_active": False}, odd="x = 1")
    write(tmp_path, {"t.json": export(clock=SYNC, who=NOT_AWAITED, deep=IN_HELPER), "f.json": functions})
    done = owui_check(tmp_path, FROM, "t.json", "f.json")
    overview = [" ".join(line.split()) for line in done.stdout.partition("\n\n")[0].split("\n")]
    assert overview == [
        "f.json#guard: needs a person; as it stands, this filter will fail to load and the server will "
        "switch it off, so chats go on unfiltered",
        "f.json#retired: needs a person (inactive); as it stands, this filter will fail to load once it is "
        "switched on",
        "f.json#odd: not checked: it does not look like an extension",
        "t.json#clock: fine",
        "t.json#who: mended by owui-fix",
        "t.json#deep: mended by owui-fix --unsafe-fixes",
    ]
    assert done.returncode == 1 and "From 0.8.12 to 0.12.4: 4 errors" in done.stdout
    findings = json.loads(owui_check(tmp_path, FROM, "--format=json", "f.json").stdout)
    assert ["unfiltered" in finding["message"] for finding in findings] == [True, False]


def test_a_tool_that_will_not_load_is_told_from_one_that_cannot_be_saved(tmp_path):
    imports = tool('return ""', top=GUARD.partition("\n")[0])
    nested = tool('return ""', ", unit: Unit", members="Unit = int")
    write(tmp_path, {"t.json": export(a=imports, b=nested)})
    first, second = owui_check(tmp_path, FROM, "t.json").stdout.split("\n")[:2]
    assert first.endswith("this tool will fail to load, in a chat as at its next save")
    assert second.endswith("as it stands, its next save will fail")


def test_only_the_upgrades_fixes_are_applied_and_none_by_halves(tmp_path):
    write(tmp_path, {"a.py": IN_HELPER, "b.py": SYNC})
    assert owui_fix(tmp_path, FROM, "--unsafe-fixes").returncode == 0
    assert (tmp_path / "b.py").read_text() == SYNC
    assert "return await self._name()" in (tmp_path / "a.py").read_text()
    assert {code for code, _ in reported(tmp_path, "a.py")} == {"OWU402", "OWU501"}


@pytest.mark.parametrize(
    ("flags", "status", "told"),
    [
        ("--upgrade-from=old", 2, "'old' is not a release number"),
        ("--upgrade-from=0.10.0 --owui-version=0.9.0", 2, "is newer than the target, 0.9.0"),
        ("--upgrade-from=0.12.4 --owui-version=99.0", 0, "is the target itself, so nothing changes"),
        ("--upgrade-from=0.1.0", 0, "the API of Open WebUI 0.1.0 is not known"),
        (f"{FROM} --surface", 2, "neither --surface"),
    ],
)
def test_a_route_that_says_little_is_named(tmp_path, flags, status, told):
    write(tmp_path, {"a.py": CLEAN})
    done = owui_check(tmp_path, *flags.split())
    assert done.returncode == status and told in done.stderr


def test_the_single_object_of_the_api(tmp_path):
    text = json.dumps({"id": "clock", "content": SYNC, "meta": {}}, indent=1)
    write(tmp_path, {"clock.json": text})
    assert run("owui-check", "--format=concise", "-", cwd=tmp_path, stdin=text.encode()).stdout.startswith(
        "stdin#clock:2:9"
    )
    assert owui_fix(tmp_path, "clock.json").returncode == 0
    assert (tmp_path / "clock.json").read_text() == text.replace(" def", " async def")


def test_output_dir_gets_the_changed_extensions_and_the_input_stays(tmp_path):
    files = {"t.json": export(clock=SYNC, calm=CLEAN), "u.json": export(Clock=SYNC + "# u\n"), "own.py": SYNC}
    write(tmp_path, files)
    assert owui_fix(tmp_path, "--output-dir=out", "--check", *files).returncode == 1
    assert not (tmp_path / "out").exists()
    for _ in range(2):
        done = owui_fix(tmp_path, "--output-dir=out", *files)
        assert done.returncode == 0 and "u.json#Clock: fixed OWU401; written to out/Clock~2.py" in done.stderr
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written == {"clock.py": CLEAN, "Clock~2.py": CLEAN + "# u\n", "own.py": CLEAN}
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_an_id_neither_leaves_the_folder_nor_takes_anothers_file(tmp_path):
    ids = ["../up", str(tmp_path / "absolute"), "a/b", "a\\b", "a_b", "..", "", "-rf", "nul\0", "é" * 300]
    write(tmp_path, {"t.json": export(**{name: f"{SYNC}# {number}\n" for number, name in enumerate(ids)})})
    assert owui_fix(tmp_path, "--output-dir=out", "t.json").returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == {"t.json", "out"}
    assert len({path.read_text() for path in (tmp_path / "out").iterdir()}) == len(ids)
    assert (tmp_path / "out/a_b.py").read_text().endswith("# 4\n")


def test_a_file_that_is_already_there_is_kept(tmp_path):
    write(tmp_path, {"t.json": export(a=SYNC, b=SYNC, c=SYNC), "out/a.py": "mine"})
    (tmp_path / "out/b.py").symlink_to(tmp_path / "elsewhere.py")
    done = owui_fix(tmp_path, "--output-dir=out", "t.json")
    assert (done.returncode, done.stderr.count("was not overwritten")) == (2, 2)
    assert "Fixed 1 finding" in done.stderr and (tmp_path / "out/c.py").exists()
    assert (tmp_path / "out/a.py").read_text() == "mine" and not (tmp_path / "elsewhere.py").exists()
    assert "needs a folder" in owui_fix(tmp_path, "--output-dir=t.json", "t.json").stderr
    assert "cannot make its folder" in owui_fix(tmp_path, "--output-dir=t.json/out", "t.json").stderr


@pytest.fixture
def next_release(tmp_path):
    """A project that names the wheel of a release in which `Users.is_active` has become a coroutine."""
    with zipfile.ZipFile(tmp_path / "next.whl", "w") as wheel:
        users = "class UsersTable:\n    async def is_active(self, user): ...\n\nUsers = UsersTable()\n"
        wheel.writestr("open_webui/models/users.py", users)
        wheel.writestr("open_webui-99.0.0.dist-info/METADATA", "Name: open-webui\nVersion: 99.0.0\n")
    text = tool('return "yes" if Users.is_active(None) else "no"', top=USERS)
    write(tmp_path, {".flake8": "[flake8]\nowui-source = next.whl\n", "sub/a.py": text})
    return tmp_path


@pytest.mark.parametrize("command", ["flake8", "owui-check", "owui-fix --check"])
def test_every_command_reads_a_release_from_its_source(next_release, command):
    done = run(*command.split(), "--select=OWU8", cwd=next_release / "sub")
    assert "OWU802" in done.stdout + done.stderr and "newer than" not in done.stderr
    assert run(*command.split(), "--select=OWU8", "--owui-version=v0.12.4", cwd=next_release).returncode == 0
    refused = run(*command.split(), "--owui-source=sub/a.py", cwd=next_release)
    assert refused.returncode == 2 and "neither a wheel of Open WebUI" in refused.stderr


def test_an_upgrade_to_a_release_that_is_not_known(next_release):
    assert reported(next_release, "--upgrade-from=0.12.4") == [("OWU802", 5)]
    assert "starting from 0.12.4" in owui_check(next_release, "--upgrade-from=98.0").stderr
    assert "give only one" in owui_check(next_release, "--owui-source=next.whl", "--owui-version=0.9").stderr
    write(next_release, {".flake8": "[flake8]\nowui-source = next.whl\nowui-version = 0.9\n"})
    assert "both owui-version and owui-source" in owui_check(next_release).stderr
