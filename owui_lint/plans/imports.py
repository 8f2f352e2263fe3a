"""Fixes that follow a change in the server's own API."""

import ast

from ..extension.base import Extension
from ..python.imports import Import
from ..server import api, frontmatter, moves, versions
from .steps import Fix, MoveImport, OldFix, Withheld, plan


def required_version(ext: Extension) -> versions.Version | None:
    written = ext.header.manifest.get(frontmatter.REQUIRED_VERSION, "") if ext.header else ""
    return versions.parse(written.strip("\"'").lstrip("vV>= "))


def breaks_older(ext: Extension, changed_in: versions.Version | None) -> str:
    """The risk in adopting a change, if the file says that it runs on servers from before it."""
    required = required_version(ext)
    if required and changed_in and required < changed_in:
        return (
            f"the header admits {versions.show(required)}, and the new form needs {versions.show(changed_in)}"
        )
    return ""


@plan
def move_import(ext: Extension, imported: Import) -> Fix:
    statement, name = imported.statement, imported.alias.name
    home = moves.new_home(imported.path, ext.server) if isinstance(statement, ast.ImportFrom) else None
    if not home:
        raise Withheld("the name has no single new home")
    if not ext.source.starts_line(statement) and len(statement.names) > 1:
        raise Withheld("the import shares its line with other code")
    module, is_same = home
    risk = breaks_older(ext, api.since(f"{module}.{name}", ext.server))
    step = MoveImport(ext.source.span(statement), name, module, ext.source.indent(statement.lineno))
    return OldFix(f"Import it from {module}", [step], risk if is_same else "it has changed since it moved")
