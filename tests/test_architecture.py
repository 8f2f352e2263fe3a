"""Each part imports only what lies below it."""

import ast
from importlib.util import resolve_name

from support import ROOT

from owui_lint.rules import RULES

PACKAGE = ROOT / "owui_lint"
RULE_MODULES = {rule.check.__module__ for rule in RULES.values()}
LAYERS = [
    {"server", "python"},
    {"extension"},
    {"surface", "plans"},
    {"findings"},
    {"rules"},
    {"lint", "manual"},
    {"noqa", "preview", "options"},
    {"baseline"},
    {"fixes", "settings"},
    {"commands", "lsp", "codemod", "plugin"},
    {"maintain"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
LIBRARIES = {
    "libcst": {"fixes", "codemod"},
    "flake8": {"settings", "noqa"},
    "pygls": {"lsp"},
    "pydantic": set(),
    "open_webui": set(),
}


def imports():
    """Each module's dotted name, with the full name of each thing that it imports."""
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                yield from ((module, f"{origin}.{alias.name}") for alias in node.names)


IMPORTS = set(imports())


def part_of(name):
    return name.split(".")[1]


def test_every_part_has_a_layer():
    assert {part_of(module) for module, _ in IMPORTS} - {"__init__"} == LEVEL.keys()


def test_imports_point_downwards():
    inner = {(part_of(module), part_of(name)) for module, name in IMPORTS if name.startswith("owui_lint.")}
    between = {(part, used) for part, used in inner if part != used and {part, used} <= LEVEL.keys()}
    assert ("rules", "extension") in between
    assert {(part, used) for part, used in between if LEVEL[used] >= LEVEL[part]} == set()


def test_libraries_stay_behind_their_adapters():
    uses = {(part_of(module), name.partition(".")[0]) for module, name in IMPORTS}
    assert {(part, name) for part, name in uses if part not in LIBRARIES.get(name, {part})} == set()


def test_nothing_imports_a_rule_module():
    uses = {(module, name) for module, name in IMPORTS if {name, name.rpartition(".")[0]} & RULE_MODULES}
    # A file that does not parse has no extension to hand to a rule.
    assert {(module, name) for module, name in uses if module != "owui_lint.lint"} == set()


def test_each_rule_module_has_its_test_file():
    tested = {path.stem.removeprefix("test_") for path in (ROOT / "tests" / "rules").glob("test_*.py")}
    assert {module.rpartition(".")[2] for module in RULE_MODULES} - tested == set()
