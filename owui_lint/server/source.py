"""A release that is read from a wheel or an installed `open_webui` folder, and not from the shipped table."""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from . import versions
from .entries import PACKAGE
from .versions import Version

if TYPE_CHECKING:
    from .reading.package import Package

_NUMBER = r"(\d+\.\d+(?:\.\d+)?)"


class NotARelease(ValueError):
    """The path holds no release of Open WebUI. The message is one line for the user."""


class SourceRelease(tuple[int, ...]):
    """Sorts as its version number, but equals only itself: its contents may differ from that release's."""

    path: Path
    files: dict[str, bytes]  # the package's Python files, by paths such as `utils/tools.py`
    requirements: list[str] | None  # as in Requires-Dist, markers and extras included; None if not found

    def __new__(
        cls, number: Version, path: Path, files: dict[str, bytes], requirements: list[str] | None
    ) -> Self:
        release = super().__new__(cls, number)
        release.path, release.files, release.requirements = path, files, requirements
        return release

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __hash__(self) -> int:
        return id(self)

    def __reduce__(self) -> tuple[object, tuple[Path]]:
        return load, (self.path,)

    @cached_property
    def package(self) -> "Package":
        from .reading.package import Package

        return Package(self.files)


_loaded: dict[tuple[Path, int], SourceRelease] = {}


def load(path: str | os.PathLike[str]) -> SourceRelease:
    """Read a wheel, an `open_webui` folder, or the folder that holds one. Raises NotARelease."""
    try:
        found = Path(path).resolve()
        key = found, found.stat().st_mtime_ns
        if key not in _loaded:
            _loaded[key] = _read_folder(found) if found.is_dir() else _read_wheel(found)
    except OSError as error:
        raise NotARelease(f"cannot read {path}: {error.strerror or error}") from None
    except ValueError as error:
        raise NotARelease(
            f"{path} is neither a wheel of Open WebUI nor its {PACKAGE} folder: {error}"
        ) from None
    return _loaded[key]


def _read_wheel(path: Path) -> SourceRelease:
    import zipfile
    import zlib

    if not path.is_file():
        raise ValueError("it is not a regular file")
    try:
        with zipfile.ZipFile(path) as wheel:
            names = wheel.namelist()
            modules = [name for name in names if name.startswith(f"{PACKAGE}/") and name.endswith(".py")]
            files = {name.partition("/")[2]: wheel.read(name) for name in modules}
            described = [
                name for name in names if re.fullmatch(rf"{PACKAGE}-[^/]*\.dist-info/METADATA", name)
            ]
            metadata = wheel.read(described[0]).decode(errors="replace") if described else ""
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise ValueError("it cannot be read as a zip archive") from None
    if not files:
        raise ValueError(f"it has no {PACKAGE} package")
    number = _first_number(rf"(?m)^Version: {_NUMBER}", metadata) or _first_number(f"-{_NUMBER}", path.name)
    return SourceRelease(number or versions.NEWEST, path, files, _requires_dist(metadata))


def _read_folder(path: Path) -> SourceRelease:
    folder = next((inner for inner in (path / PACKAGE, path / "backend" / PACKAGE) if inner.is_dir()), path)
    is_renamed_copy = all((folder / part).exists() for part in ("env.py", "routers", "utils/plugin.py"))
    files = _python_files(folder) if folder.name == PACKAGE or is_renamed_copy else {}
    if not files:
        raise ValueError(f"it has no {PACKAGE} package")
    installed = sorted(folder.parent.glob(f"{PACKAGE}-*.dist-info/METADATA"), key=os.path.getmtime)
    metadata = _text(installed[-1]) if installed else ""
    number = (
        _first_number(rf"(?m)^Version: {_NUMBER}", metadata)
        or _checkout_number(folder.parent.parent / "package.json")
        or _first_number(rf"(?m)^## \[{_NUMBER}\]", _text(folder / "CHANGELOG.md"))
    )
    requirements = _requires_dist(metadata) if metadata else _listed(folder.parent / "requirements.txt")
    return SourceRelease(number or versions.NEWEST, path, files, requirements)


def _python_files(folder: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name.isidentifier() and name != "frontend"]
        paths = [Path(parent, name) for name in names if name.endswith(".py")]
        files |= {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}
    return files


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _first_number(pattern: str, text: str) -> Version | None:
    match = re.search(pattern, text)
    return versions.parse(match[1]) if match else None


def _checkout_number(manifest: Path) -> Version | None:
    """A clone and the Docker image keep the number in the front end's manifest."""
    try:
        fields = json.loads(_text(manifest))
    except ValueError:
        return None
    if not isinstance(fields, dict) or fields.get("name") != "open-webui":
        return None
    return _first_number(_NUMBER, str(fields.get("version")))


def _requires_dist(metadata: str) -> list[str] | None:
    headers = re.split(r"\r?\n\r?\n", metadata, maxsplit=1)[0]
    return [line.strip() for line in re.findall(r"(?m)^Requires-Dist:(.*)", headers)] or None


def _listed(requirements: Path) -> list[str] | None:
    """The Docker image installs from `requirements.txt`, which lies beside the package."""
    lines = (line.partition("#")[0].strip() for line in _text(requirements).splitlines())
    return [line for line in lines if line and not line.startswith("-")] or None
