"""The table of the server's packages, and the command that builds it."""

from datetime import date
from importlib import metadata
from pathlib import PurePath

import pytest

from owui_lint.maintain import package_table
from owui_lint.server import packages, versions
from owui_lint.server.packages import Installed, Origin


def test_the_table_covers_every_known_release():
    assert packages.table().releases == [versions.show(release) for release in versions.RELEASES]


def test_the_command_writes_the_stored_table_back_unchanged(monkeypatch):
    # Any other Python adds its own standard modules.
    monkeypatch.setattr("sys.stdlib_module_names", frozenset())
    monkeypatch.delattr(package_table, "read_distribution")  # Nothing has to be downloaded.
    assert package_table.render(package_table.stored_snapshots()) == packages.TABLE.read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        ("yaml/__init__.py yaml/nodes/a.py _yaml.cpython-311-x86_64-linux-gnu.so", "_yaml yaml"),
        ("google/cloud/storage/__init__.py google/cloud/storage/blob.py", "google.cloud.storage"),
        ("google/genai/__init__.py google/api/http_pb2.py", "google.api google.genai"),
        ("six.py six-1.0.dist-info/RECORD ../bin/tool.py tests/test_six.py numpy.libs/blas.so", "six"),
    ],
)
def test_modules_are_read_from_a_list_of_files(files, modules):
    paths = package_table.module_paths(map(PurePath, files.split()))
    assert sorted(package_table.outermost_modules(paths)) == modules.split()


def test_a_release_is_resolved_with_and_without_the_image_s_extras(tmp_path, monkeypatch):
    requirements = [
        "Fast_API==1.0",
        "openai",
        "pywin32; os_name == 'none'",
        "playwright==3.0; extra == 'all'",
    ]
    lines = ["Name: open-webui", "Version: 0.99.0", *(f"Requires-Dist: {text}" for text in requirements)]
    for name, text in {
        "open_webui-0.99.0.dist-info/METADATA": "\n".join(lines),
        "open_webui/CHANGELOG.md": "## [0.99.0] - 2030-01-01\n## [0.98.0] - 2029-01-01\n",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)

    def resolve(requirements, day):
        assert day == date(2030, 1, 4)
        return {packages.normalised(text.partition("==")[0]): "2.0" for text in [*requirements, "anyio"]}

    monkeypatch.setattr(package_table, "resolve", resolve)
    monkeypatch.setattr(package_table, "IMAGE_ADDS", ())
    (server,) = metadata.distributions(path=[str(tmp_path)])
    assert package_table.read_release(server) == {
        "fast-api": Installed(Origin.PINNED, "1.0"),
        "openai": Installed(Origin.RESOLVED, "2.0"),
        "anyio": Installed(Origin.RESOLVED, "2.0"),
        "playwright": Installed(Origin.IMAGE, "2.0"),
    }
