"""The table's newest release against the installed package."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from owui_lint.server import versions


def test_the_table_agrees_with_the_package(environment, tmp_path):
    assert versions.parse(version("open-webui")) == versions.NEWEST
    own = {"DATA_DIR": str(tmp_path), "OFFLINE_MODE": "true", "FROM_INIT_PY": "true"}
    command = [sys.executable, Path(__file__).with_name("inspect_package.py"), tmp_path / "report"]
    subprocess.run(command, cwd=tmp_path, env=environment | own, check=True)
    *disagreements, compared = (tmp_path / "report").read_text().splitlines()
    assert disagreements == []
    assert int(compared) > 5000
