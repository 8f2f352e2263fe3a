"""The product as a user installs it, outside the checkout. Only committed files take part."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    return subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_install_find_and_fix(tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    commands = tmp_path / "env/bin"
    subprocess.run([commands / "pip", "install", "-q", source(tmp_path / "dist")], check=True)
    shutil.copy(ROOT / "docs/example.py", tmp_path)
    assert "OWU601" in run(commands / "flake8", "--select=OWU", "example.py", cwd=tmp_path).stdout
    assert run(commands / "owui-fix", cwd=tmp_path).returncode == 0
    assert run(commands / "owui-check", cwd=tmp_path).stdout == "No findings in 1 extension.\n"
    assert "extra 'lsp'" in run(commands / "owui-lsp", cwd=tmp_path).stderr


def test_pre_commit_hooks(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    project = tmp_path / "project"
    project.mkdir()
    shutil.copy(ROOT / "docs/example.py", project)
    for command in (["git", "init", "-q"], ["git", "add", "."]):
        subprocess.run(command, cwd=project, check=True)

    def hook(name):
        return run(sys.executable, "-m", "pre_commit", "try-repo", ROOT, name, "--all-files", cwd=project)

    assert "OWU601" in hook("owui-check").stdout
    assert "files were modified by this hook" in hook("owui-fix").stdout
    assert hook("owui-check").returncode == 0
