"""Add releases to the table of Open WebUI's API. The wheels' source is read, never imported."""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..server import api, versions
from ..server.versions import Version

Snapshot = dict[tuple[str, str], str]

# Decorators that keep a function's arguments, and whether it must be awaited.
TRANSPARENT = ("router.", "app.", "sio.", "staticmethod", "classmethod", "abstractmethod")
SKIPPED = ("migrations", "test", "frontend", "static")


def read_wheel(wheel: Path) -> Snapshot:
    snapshot: Snapshot = {}
    with zipfile.ZipFile(wheel) as archive:
        for filename in archive.namelist():
            *package, stem = filename.removesuffix(".py").split("/")
            if not filename.endswith(".py") or package[:1] != [api.PACKAGE]:
                continue
            # A folder is importable without `__init__.py`.
            for depth in range(1, len(package) + 1):
                snapshot.setdefault((".".join(package[:depth]), ""), "module")
                if package[depth - 1] in SKIPPED:
                    snapshot[".".join(package[:depth]), ""] = "module open"
                    break
            else:
                module = ".".join(package if stem == "__init__" else [*package, stem])
                names = read_module(ast.parse(archive.read(filename)), package)
                snapshot |= {(module, name): description for name, description in names.items()}
    return snapshot


def read_module(tree: ast.Module, package: list[str]) -> dict[str, str]:
    names = {"": "module"}
    statements = list(_executed(tree.body))
    classes = {statement.name for statement in statements if isinstance(statement, ast.ClassDef)}
    for statement in statements:
        if isinstance(statement, ast.Delete):
            for target in statement.targets:
                names.pop(ast.unparse(target), None)
        for name, description in _bound(statement, package, classes):
            if name == "*":
                names[""] = "module open"
                continue
            # Where branches disagree, only the name's existence is certain.
            is_certain = statement in tree.body or names.get(name, description) == description
            names[name] = description if is_certain else "value"
    return names


def _executed(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that may run on import, in order."""
    for statement in body:
        yield statement
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        if isinstance(statement, ast.If) and "TYPE_CHECKING" in ast.unparse(statement.test):
            yield from _executed(statement.orelse)
            continue
        for owner in (statement, *getattr(statement, "handlers", []), *getattr(statement, "cases", [])):
            for block in ("body", "orelse", "finalbody"):
                yield from _executed(getattr(owner, block, []))


def _bound(statement: ast.stmt, package: list[str], classes: set[str]) -> Iterator[tuple[str, str]]:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            yield statement.name, _function(statement, is_method=False)
        case ast.ClassDef():
            yield from _class(statement)
        case ast.Import():
            yield from ((alias.asname or alias.name.split(".")[0], "value") for alias in statement.names)
        case ast.ImportFrom(module=module, level=level):
            origin = ".".join(
                [*(package[: len(package) - level + 1] if level else []), *filter(None, [module])]
            )
            for alias in statement.names:
                is_ours = origin.split(".")[0] == api.PACKAGE
                yield alias.asname or alias.name, f"import {origin}.{alias.name}" if is_ours else "value"
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id=callee))):
            if callee in ("PersistentConfig", "ConfigVar"):
                yield name, "setting"
            else:
                yield name, f"instance {callee}" if callee in classes else "value"
        case ast.AnnAssign(value=None):
            pass
        case _:
            targets = [*getattr(statement, "targets", []), *getattr(statement, "items", [])]
            for target in filter(None, [*targets, getattr(statement, "target", None)]):
                for node in ast.walk(target):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        yield node.id, "value"


def _class(cls: ast.ClassDef) -> Iterator[tuple[str, str]]:
    methods = [node for node in cls.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    is_open = cls.bases or cls.decorator_list or any(method.name == "__getattr__" for method in methods)
    yield cls.name, "class open" if is_open else "class"
    members = {}
    if not is_open:
        for node in ast.walk(cls):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                members[node.attr] = "value"
        for statement in _executed(cls.body):
            members |= {name: "value" for name, _ in _bound(statement, [], set()) if "." not in name}
    members |= {method.name: _function(method, is_method=True) for method in methods}
    yield from ((f"{cls.name}.{name}", text) for name, text in members.items() if not name.startswith("__"))


def _function(function: ast.FunctionDef | ast.AsyncFunctionDef, is_method: bool) -> str:
    decorators = [ast.unparse(decorator) for decorator in function.decorator_list]
    is_async = isinstance(function, ast.AsyncFunctionDef)
    if not all(decorator.startswith(TRANSPARENT) for decorator in decorators):
        return "value"
    if is_async and _yields(function):
        return "value"
    if (
        not is_async
        and function.returns
        and any(w in ast.unparse(function.returns) for w in ("Await", "Corou"))
    ):
        return "value"
    args = function.args
    positional = [argument.arg for argument in (*args.posonlyargs, *args.args)]
    required = len(positional) - len(args.defaults)
    parameters = [name if place < required else f"{name}=" for place, name in enumerate(positional)]
    if is_method and "staticmethod" not in decorators:
        parameters = parameters[1:]
    if args.vararg or args.kwonlyargs:
        parameters.append("*args" if args.vararg else "*")
    for argument, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        parameters.append(f"{argument.arg}=" if default else argument.arg)
    if args.kwarg:
        parameters.append("**")
    return f"{'async' if is_async else 'def'} {','.join(parameters)}".strip()


def _yields(node: ast.AST) -> bool:
    return any(
        isinstance(child, ast.Yield) or _yields(child)
        for child in ast.iter_child_nodes(node)
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    )


def stored_snapshot(release: Version) -> Snapshot:
    keys = [(module, name) for module in api.modules() for name in api.histories(module)]
    return {key: description for key in keys if (description := api.described(*key, release))}


def render(snapshots: dict[Version, Snapshot]) -> str:
    table: dict[str, dict[str, api.History]] = {}
    before: Snapshot = {}
    for release, snapshot in sorted(snapshots.items()):
        for key in before.keys() | snapshot.keys():
            if before.get(key) != snapshot.get(key):
                table.setdefault(key[0], {}).setdefault(key[1], {})[versions.show(release)] = snapshot.get(
                    key
                )
        before = snapshot
    rows = [" ".join(map(versions.show, sorted(snapshots)))]
    for module, names in sorted(table.items()):
        rows.append(f"{module}\t{json.dumps(dict(sorted(names.items())), separators=(',', ':'))}")
    return "\n".join(rows) + "\n"


def download(release: str, folder: Path) -> Path:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--dest={folder}"]
    if subprocess.call([sys.executable, "-m", "pip", "download", *options, f"open-webui=={release}"]):
        sys.exit(f"could not download open-webui {release}")
    return next(folder.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", help="a release number to download, or the path of a wheel")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    snapshots = {release: stored_snapshot(release) for release in versions.RELEASES}
    for name in arguments.releases:
        with tempfile.TemporaryDirectory() as folder:
            wheel = Path(name) if name.endswith(".whl") else download(name, Path(folder))
            release = versions.parse(wheel.name.split("-")[1])
            if not release:
                parser.error(f"{wheel.name} is not the wheel of a final release")
            snapshots[release] = read_wheel(wheel)
    versions.API_TABLE.write_text(render(snapshots), encoding="utf-8", newline="\n")
    print(f"{versions.API_TABLE}: {len(snapshots)} releases")


if __name__ == "__main__":
    main()
