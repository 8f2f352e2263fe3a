"""A release that is read from a wheel or a folder."""

import pickle
import zipfile

import pytest
from support import code, tool

from owui_lint.lint import lint
from owui_lint.python.source import Source
from owui_lint.server import api, moves, source, table, versions

USERS = """
raise SystemExit

class UsersTable:
    def get_user_by_id(self, id): ...
    async def find_twins(self, id): ...

Users = UsersTable()
"""
METADATA = "Name: open-webui\nVersion: {}\nRequires-Dist: pydantic==3.0\n\nRequires-Dist: in-the-readme\n"
FILES = {"open_webui/models/users.py": USERS, "open_webui/models/chats.py": "def broken(:"}


def write_wheel(folder, number):
    path = folder / "release.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in FILES.items():
            wheel.writestr(name, text)
        wheel.writestr(f"open_webui-{number}.dist-info/METADATA", METADATA.format(number))
    return path


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def codes_on(release, body):
    text = tool(body, top="from open_webui.models.users import Users")
    return [finding.code for finding in lint(Source(code(text)), release)]


def test_a_wheel_gives_its_number_pins_and_api(tmp_path):
    release = source.load(write_wheel(tmp_path, "0.99.0.dev1"))
    assert (versions.show(release), release.requirements) == ("0.99.0", ["pydantic==3.0"])
    assert release > versions.NEWEST
    assert codes_on(release, 'return Users.find_twins("a").name') == ["OWU802"]
    assert codes_on(release, "return await Users.get_num_users()") == ["OWU801"]
    assert api.since("open_webui.models.users.Users.get_num_users", release) is release


def test_a_known_number_does_not_mix_with_the_table(tmp_path):
    release = source.load(write_wheel(tmp_path, versions.show(versions.NEWEST)))
    assert versions.NEWEST <= release <= versions.NEWEST
    assert release != versions.NEWEST
    body = 'return await Users.get_user_by_id("a")'
    verdicts = [codes_on(server, body) for server in (versions.NEWEST, release, versions.NEWEST)]
    assert ["OWU803" in verdict for verdict in verdicts] == [False, True, False]


def test_what_cannot_be_read_follows_the_newest_release(tmp_path):
    release = source.load(write_wheel(tmp_path, "0.99.0"))
    assert api.lookup("open_webui.models.chats.Chats.get_chat_by_id", release).kind == "async"
    assert table.entry("Config", "webui.url", release)


def test_a_name_is_followed_into_a_module_that_only_the_source_has(tmp_path):
    files = {"open_webui/utils/chat.py": "", "open_webui/utils/ends.py": "async def chat_completed(a): ..."}
    write_files(tmp_path, files | {"open_webui/CHANGELOG.md": "## [0.99.0]"})
    home = moves.new_home("open_webui.utils.chat.chat_completed", source.load(tmp_path))
    assert home == ("open_webui.utils.ends", False)


def test_a_release_survives_pickling(tmp_path):
    release = source.load(write_wheel(tmp_path, "0.99.0"))
    assert pickle.loads(pickle.dumps(release)) is release


@pytest.mark.parametrize(
    ("beside", "named", "requirements"),
    [
        (
            {"backend/open_webui-0.20.1.dist-info/METADATA": METADATA.format("0.20.1")},
            "backend",
            ["pydantic==3.0"],
        ),
        (
            {"backend/open_webui/CHANGELOG.md": "# Log\n## [0.20.1] - today\n## [0.20.0]"},
            "backend/open_webui",
            None,
        ),
        (
            {
                "package.json": '{"name": "open-webui", "version": "0.20.1"}',
                "backend/requirements.txt": "# A\nb==1 # c\n",
            },
            ".",
            ["b==1"],
        ),
    ],
)
def test_a_folder(tmp_path, beside, named, requirements):
    write_files(tmp_path / "backend", FILES)
    write_files(tmp_path, beside)
    release = source.load(tmp_path / named)
    assert (tuple(release), release.requirements) == ((0, 20, 1), requirements)
    assert api.exists("open_webui.models.users.Users.find_twins", release)


def test_a_folder_without_a_number_counts_as_the_newest(tmp_path):
    write_files(tmp_path, FILES)
    assert tuple(source.load(tmp_path / "open_webui")) == versions.NEWEST


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent.whl", "No such file"),
        ("text.whl", "cannot be read as a zip archive"),
        ("other.whl", "has no open_webui package"),
        ("library", "has no open_webui package"),
    ],
)
def test_anything_else_is_refused(tmp_path, name, reason):
    write_files(tmp_path, {"text.whl": "text", "library/main.py": ""})
    with zipfile.ZipFile(tmp_path / "other.whl", "w") as wheel:
        wheel.writestr("other/main.py", "")
    with pytest.raises(source.NotARelease, match=reason) as refusal:
        source.load(tmp_path / name)
    assert name in str(refusal.value)
