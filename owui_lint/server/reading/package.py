"""A whole `open_webui` package. Each module is read when it is first asked for."""

import re
from collections.abc import Iterator

from ..entries import MODULE, PACKAGE, REGISTRIES, Entry, Names
from .modules import read_module
from .registries import SIGNS, read_registry
from .syntax import parse

# Folders whose modules no extension has a use for.
_UNREAD = {"migrations", "test", "frontend", "static"}


class Package:
    def __init__(self, files: dict[str, bytes]) -> None:
        """`files` has the text of each Python file, by its path within the package."""
        self._files = files
        self._paths: dict[str, str] = {}
        self._read: dict[str, Names | None] = {}
        self._folders: Names = {}
        for path in sorted(files):
            self._add(path)

    def _add(self, path: str) -> None:
        *folders, stem = [PACKAGE, *path.removesuffix(".py").split("/")]
        for depth, folder in enumerate(folders, 1):  # A folder is importable without `__init__.py`.
            is_unread = folder in _UNREAD
            self._folders[".".join(folders[:depth])] = Entry("module", is_open=is_unread)
            if is_unread:
                return
        self._paths[".".join(folders if stem == "__init__" else [*folders, stem])] = path

    def modules(self) -> list[str]:
        return sorted({*self._folders, *self._paths})

    def has_module(self, module: str) -> bool:
        return module in self._paths or module in self._folders

    def modules_naming(self, name: str) -> list[str]:
        """The modules whose text seems to define a name."""
        definition = re.compile(rf"(?m)^\s*(?:(?:async )?def |class )?{re.escape(name)}\s*[(:=]".encode())
        texts = {module: self._files[path] for module, path in self._paths.items()}
        return [module for module, text in texts.items() if name.encode() in text and definition.search(text)]

    def names(self, module: str) -> Names | None:
        """Empty if there is no such module; None if it cannot be read."""
        if module not in self._read:
            self._read[module] = (
                self._read_registry(module) if module in REGISTRIES else self._read_module(module)
            )
        return self._read[module]

    def _read_module(self, module: str) -> Names | None:
        if module not in self._paths:
            return {"": self._folders[module]} if module in self._folders else {}
        tree = parse(self._files[self._paths[module]])
        package = module if module in self._folders else module.rpartition(".")[0]
        return read_module(tree, package) if tree else None

    def _read_registry(self, registry: str) -> Names | None:
        names: Names = {}
        for text in self._texts_with(SIGNS[registry]):
            tree = parse(text)
            if not tree:
                return None
            for name, entry in read_registry(registry, tree).items():
                if entry.target or entry.kind == "async" or name not in names:
                    names[name] = entry
        return {"": MODULE, **names} if names else {}

    def _texts_with(self, patterns: tuple[bytes, ...]) -> Iterator[bytes]:
        texts = (self._files[path] for path in self._paths.values())
        return (text for text in texts if any(re.search(pattern, text) for pattern in patterns))
