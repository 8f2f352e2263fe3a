"""Fixes that follow a name to its new module, and that make the header ask for what a fix needs."""

import ast

from ..extension.base import Extension
from ..extension.loading.header import required_version
from ..python.imports import Import
from ..server import api, frontmatter, moves, versions
from ..server.versions import Version
from .header import raise_required_version
from .steps import Fix, MoveImport, Withheld, plan


def breaks_older(ext: Extension, changed_in: Version | None) -> str:
    """The risk in adopting a change, if the file says that it runs on servers from before it."""
    required = required_version(ext)
    if not required or not changed_in or required >= changed_in:
        return ""
    return f"it needs {versions.show(changed_in)}, and the header says that {versions.show(required)} will do"


def requiring(ext: Extension, fix: Fix, needed: Version | None) -> Fix:
    """The fix, together with the edit after which the header asks for the release that it needs."""
    steps = raise_required_version(ext, needed) if needed and fix.safety else []
    if not needed or not steps:
        return fix
    note = f"{frontmatter.REQUIRED_VERSION} is now {versions.show(needed)}"
    return fix._replace(steps=[*fix.steps, *steps], note=note)


@plan
def move_import(ext: Extension, imported: Import) -> Fix:
    statement, name = imported.statement, imported.alias.name
    home = moves.new_home(imported.path, ext.server) if isinstance(statement, ast.ImportFrom) else None
    if not home:
        raise Withheld("the name has no single new home")
    if not ext.source.starts_line(statement) and len(statement.names) > 1:
        raise Withheld("the import shares its line with other code")
    title = f"Import it from {home.module}"
    steps = [MoveImport(ext.source.span(statement), name, home.module, ext.source.indent(statement.lineno))]
    arrived = api.since(f"{home.module}.{name}", ext.server)
    if risk := breaks_older(ext, arrived) if home.is_same else "it has changed since it moved":
        return requiring(ext, Fix.unsafe(title, steps, risk), arrived)
    return Fix.proven(title, steps, because="it is the same there, on every release that the header allows")


@plan
def require_release(ext: Extension, needed: Version) -> Fix:
    title = f"Require {versions.show(needed)}"
    return Fix.unsafe(
        title, raise_required_version(ext, needed), "the editor of an older server then refuses it"
    )
