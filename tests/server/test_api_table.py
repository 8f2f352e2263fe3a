"""The table's newest release against the installed package."""

import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from owui_lint.lint import lint
from owui_lint.python.source import Source
from owui_lint.server import source, versions


def test_the_table_agrees_with_the_package(environment, tmp_path):
    assert versions.parse(version("open-webui")) == versions.NEWEST
    own = {"DATA_DIR": str(tmp_path), "OFFLINE_MODE": "true", "FROM_INIT_PY": "true"}
    command = [sys.executable, Path(__file__).with_name("inspect_package.py"), tmp_path / "report"]
    subprocess.run(command, cwd=tmp_path, env=environment | own, check=True)
    *disagreements, compared = (tmp_path / "report").read_text().splitlines()
    assert disagreements == []
    assert int(compared) > 5000


def test_the_servers_own_code_fits_the_table():
    """Each module is checked as if it were a pipe. A finding would be a fault of the reader, or of a rule."""
    package = source.load(Path(find_spec("open_webui").origin).parent)
    pipe = "\nclass Pipe:\n    async def pipe(self, body: dict, __user__: dict): ...\n"
    texts = {path: text.decode() + pipe for path, text in package.files.items() if "migrations" not in path}
    found = {path: lint(Source(text), versions.NEWEST, is_about_the_api) for path, text in texts.items()}
    assert sum(findings is not None for findings in found.values()) > 150
    assert {path: findings for path, findings in found.items() if findings} == {}


def is_about_the_api(code):
    return code.startswith("OWU8")
