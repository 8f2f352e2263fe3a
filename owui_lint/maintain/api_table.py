"""Add releases to the table of Open WebUI's API. Their source is read, never imported."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from ..server import source, table, versions
from ..server.entries import REGISTRIES, Entry, decode, encode
from ..server.versions import Version

Snapshot = dict[tuple[str, str], Entry]


def read_snapshot(release: source.SourceRelease) -> Snapshot:
    snapshot: Snapshot = {}
    for module in (*release.package.modules(), *REGISTRIES):
        names = release.package.names(module)
        if names is None:
            sys.exit(f"{release.path}: cannot parse {module}")
        snapshot |= {(module, name): entry for name, entry in names.items()}
    return snapshot


def stored_snapshots() -> dict[Version, Snapshot]:
    changes: dict[str, dict[tuple[str, str], Entry | None]] = {}
    for module in table.stored_modules():
        for name, history in table.histories(module).items():
            for since, stored in history.items():
                changes.setdefault(since, {})[module, name] = decode(stored) if stored else None
    snapshots = {}
    current: dict[tuple[str, str], Entry | None] = {}
    for release in versions.RELEASES:
        current |= changes.get(versions.show(release), {})
        snapshots[release] = {key: entry for key, entry in current.items() if entry}
    return snapshots


def render(snapshots: dict[Version, Snapshot]) -> str:
    modules: dict[str, dict[str, table.History]] = {}
    before: Snapshot = {}
    for release, snapshot in sorted(snapshots.items()):
        for module, name in {key for key, _ in before.items() ^ snapshot.items()}:
            entry = snapshot.get((module, name))
            history = modules.setdefault(module, {}).setdefault(name, {})
            history[versions.show(release)] = encode(entry) if entry else None
        before = snapshot
    rows = [" ".join(map(versions.show, sorted(snapshots)))]
    for module, names in sorted(modules.items()):
        rows.append(f"{module}\t{json.dumps(dict(sorted(names.items())), separators=(',', ':'))}")
    return "\n".join(rows) + "\n"


def download(release: str, folder: Path) -> Path:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--dest={folder}"]
    if subprocess.call([sys.executable, "-m", "pip", "download", *options, f"open-webui=={release}"]):
        sys.exit(f"could not download open-webui {release}")
    return next(folder.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", help="a release number to download, a wheel, or a folder")
    arguments = parser.parse_args()
    snapshots = stored_snapshots()
    for name in arguments.releases:
        with tempfile.TemporaryDirectory() as folder:
            try:
                release = source.load(download(name, Path(folder)) if versions.parse(name) else name)
            except source.NotARelease as error:
                parser.error(str(error))
        snapshots[tuple(release)] = read_snapshot(release)
    versions.API_TABLE.write_text(render(snapshots), encoding="utf-8", newline="\n")
    print(f"{versions.API_TABLE}: {len(snapshots)} releases")


if __name__ == "__main__":
    main()
