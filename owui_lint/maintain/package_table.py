"""Add releases to the table of the packages that Open WebUI installs.

uv resolves each release's requirements as of the day of the release, as its Docker image has them. To learn
a package's modules, it is unpacked into a temporary folder and never imported.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from importlib import metadata
from pathlib import Path, PurePath

from packaging.requirements import Requirement

from ..server import packages, versions
from ..server.packages import Distribution, Installed, Origin, normalised
from ..server.versions import Version
from .api_table import download

Snapshot = dict[str, Installed]

PLATFORM = ("--python-version=3.11", "--python-platform=x86_64-manylinux_2_36")

# Besides an extra, the image has these from its Dockerfile and requirements.txt, which no wheel holds.
IMAGE_TRACES = ("aiohttp-client", "fastapi", "httpx", "logging", "redis", "requests", "sqlalchemy")
IMAGE_ADDS = (
    *("pip", "setuptools", "uv", "wheel", "torchaudio", "torchvision", "opentelemetry-exporter-otlp"),
    *(f"opentelemetry-instrumentation-{name}" for name in IMAGE_TRACES),
)

# Folders and files that some wheels hold by mistake. An extension that imports one means its own.
STRAY = ("bin", "docs", "examples", "main", "scripts", "test", "tests", "utility")

# Gigabytes each, and the name says which module it brings.
TOO_LARGE = re.compile(r"(torch|torchaudio|torchvision|triton|nvidia|cuda)(-.*)?")


def uv(*arguments: str, requirements: Iterable[str]) -> str:
    command = [sys.executable, "-m", "uv", "pip", *arguments, *PLATFORM, "--quiet"]
    listed = "\n".join(requirements)
    return subprocess.run(command, input=listed, stdout=subprocess.PIPE, text=True, check=True).stdout


def resolve(requirements: list[str], day: date) -> dict[str, str]:
    options = ("--no-header", "--no-annotate", f"--exclude-newer={day}")
    try:
        output = uv("compile", "-", *options, requirements=requirements)
    except subprocess.CalledProcessError:
        # A pinned version may have been withdrawn. The one before it needs the same packages.
        print("trying again with the pins as upper bounds", file=sys.stderr)
        output = uv(
            "compile", "-", *options, requirements=[text.replace("==", "<=") for text in requirements]
        )
    pairs = (line.split("==") for line in output.splitlines())
    return {normalised(name): version for name, version in pairs}


def requirements_of(distribution: metadata.Distribution, extra: str = "") -> Iterator[Requirement]:
    for requirement in map(Requirement, distribution.requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra, "python_version": "3.11"}):
            requirement.marker = None
            yield requirement


def build_day(server: metadata.Distribution) -> date:
    """The changelog's date, with some days to spare: it is written before the release is built."""
    changelog = server.locate_file("open_webui/CHANGELOG.md").read_bytes().decode()  # type: ignore[attr-defined]
    dates = re.findall(r"(?m)^## \[[0-9.]+\] - ([0-9]{4}-[0-9]{2}-[0-9]{2})", changelog)
    return date.fromisoformat(max(dates)) + timedelta(days=3)


def read_release(server: metadata.Distribution) -> Snapshot:
    direct = list(requirements_of(server))
    for_image = [*map(str, requirements_of(server, packages.IMAGE_EXTRA)), *IMAGE_ADDS]
    day = build_day(server)
    snapshot = {name: Installed(Origin.IMAGE, version) for name, version in resolve(for_image, day).items()}
    for name, version in resolve([*map(str, direct)], day).items():
        snapshot[name] = Installed(Origin.RESOLVED, version)
    for requirement in direct:
        if pin := re.fullmatch(r"==([^,*]+)", str(requirement.specifier)):
            snapshot[normalised(requirement.name)] = Installed(Origin.PINNED, pin[1])
    return snapshot


def module_paths(files: Iterable[PurePath]) -> set[tuple[str, ...]]:
    """The dotted path of each file of code. A compiled module's name ends in its platform."""
    code = [file for file in files if file.suffix in (".py", ".so")]
    paths = {(*file.parent.parts, file.name.partition(".")[0]) for file in code}
    return {path for path in paths if all(map(str.isidentifier, path)) and path[0] not in STRAY}


def outermost_modules(paths: set[tuple[str, ...]]) -> set[str]:
    """The top-level modules. A namespace that holds further packages gives those instead."""
    regular = {path[:-1] for path in paths if path[-1] == "__init__"}
    namespaces = {path[:depth] for path in paths for depth in (1, 2) if depth < len(path) - 1} - regular
    modules = set()
    for path in paths:
        depth = 1
        while path[:depth] in namespaces:
            depth += 1
        modules.add(".".join(path[:depth]))
    return modules


def public_submodules(paths: set[tuple[str, ...]], modules: set[str]) -> set[str]:
    inner = [path[:2] for path in paths if len(path) > 1 and path[0] in modules]
    return {f"{package}.{name}" for package, name in inner if not name.startswith("_")}


def read_distribution(name: str, version: str) -> Distribution:
    if large := TOO_LARGE.fullmatch(name):
        return Distribution(name, modules=large[1])
    with tempfile.TemporaryDirectory() as folder:
        options = ("--requirements=-", "--no-deps", f"--target={folder}")
        try:
            uv("install", *options, requirements=[f"{name}=={version}"])
        except subprocess.CalledProcessError:
            # One that has no wheel may need a C library to be built.
            print(f"taking the module of {name} to have the same name", file=sys.stderr)
            return Distribution(name, modules=name.replace("-", "_"))
        (unpacked,) = metadata.distributions(name=name, path=[folder])
        needs = {normalised(requirement.name) for requirement in requirements_of(unpacked)}
        paths = module_paths(unpacked.files or ())
    modules = outermost_modules(paths)
    return Distribution(name, words(modules), words(public_submodules(paths, modules)), words(needs))


def words(names: Iterable[str]) -> str:
    return " ".join(sorted(set(names)))


def stored_snapshots() -> dict[Version, Snapshot]:
    table = packages.table()
    releases = filter(None, map(versions.parse, table.releases))
    return {
        release: {name: found for name in table.distributions if (found := packages.recorded(name, release))}
        for release in releases
    }


def history_of(name: str, snapshots: dict[Version, Snapshot]) -> dict[str, str | None]:
    history: dict[str, str | None] = {}
    before = None
    for release, snapshot in sorted(snapshots.items()):
        now = snapshot.get(name)
        if now != before:
            history[versions.show(release)] = " ".join(now) if now else None
        before = now
    return history


def row_of(name: str, snapshots: dict[Version, Snapshot]) -> Distribution:
    """Its modules are those of every version that has been read: the first, and the last at each run."""
    shipped = [snapshot[name] for _, snapshot in sorted(snapshots.items()) if name in snapshot]
    last = shipped[-1]
    is_dropped_pin = name not in snapshots[max(snapshots)] and last.origin is Origin.PINNED
    table = packages.table()
    row = table.distributions.get(name) or read_distribution(name, shipped[0].version)
    is_newly_dropped = is_dropped_pin and packages.recorded(name, versions.parse(table.releases[-1]) or ())
    if packages.last_shipped(name) != last or is_newly_dropped:
        newest = read_distribution(name, last.version)
        row = newest._replace(modules=words([*row.modules.split(), *newest.modules.split()]))
    history = json.dumps(history_of(name, snapshots), separators=(",", ":"))
    return row._replace(submodules=row.submodules if is_dropped_pin else "", history=history)


def render(snapshots: dict[Version, Snapshot]) -> str:
    standard = words([*packages.table().standard_modules, *sys.stdlib_module_names])
    names = sorted({name for snapshot in snapshots.values() for name in snapshot})
    rows = ["\t".join(row_of(name, snapshots)) for name in names]
    return "\n".join([" ".join(map(versions.show, sorted(snapshots))), standard, *rows, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "releases", nargs="+", help="a release number to download, or the path of a wheel, unpacked or not"
    )
    arguments = parser.parse_args()
    snapshots = stored_snapshots()
    for name in arguments.releases:
        with tempfile.TemporaryDirectory() as folder:
            wheel = Path(name) if Path(name).exists() else download(name, Path(folder))
            server = next(iter(metadata.distributions(name="open-webui", path=[str(wheel)])), None)
            release = versions.parse(server.version) if server else None
            if not server or not release:
                parser.error(f"{name} is not a final release of Open WebUI")
            snapshots[release] = read_release(server)
    packages.TABLE.write_text(render(snapshots), encoding="utf-8", newline="\n")
    print(f"{packages.TABLE}: {len(snapshots)} releases")


if __name__ == "__main__":
    main()
