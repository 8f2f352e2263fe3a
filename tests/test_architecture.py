"""Each part imports only what lies below it."""

import ast

from support import ROOT

LAYERS = [
    {"server"},
    {"python", "options"},
    {"analysis"},
    {"extension"},
    {"surface", "plans"},
    {"findings"},
    {"rules"},
    {"lint", "manual"},
    {"noqa", "preview", "plugin"},
    {"fixes", "settings"},
    {"commands", "lsp", "codemod"},
    {"maintain"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
LIBRARIES = {
    "libcst": {"fixes"},
    "flake8": {"settings", "noqa"},
    "pygls": {"lsp"},
    "pydantic": set(),
    "open_webui": set(),
}


def imports():
    package = ROOT / "owui_lint"
    for path in package.rglob("*.py"):
        folders = path.relative_to(package).parts[:-1]
        part = folders[0] if folders else path.stem
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level in (0, len(folders) + 1):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from ((part, name.partition(".")[0]) for name in names)


def test_imports_point_downwards():
    inner = {(part, name) for part, name in imports() if name in LEVEL and name != part}
    assert ("rules", "analysis") in inner
    assert {(part, name) for part, name in inner if LEVEL[name] >= LEVEL[part]} == set()


def test_libraries_stay_behind_their_adapters():
    assert {(part, name) for part, name in imports() if part not in LIBRARIES.get(name, {part})} == set()
