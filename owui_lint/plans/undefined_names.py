"""Add the import that an undefined name plainly lacks."""

import ast

from ..extension.base import Extension
from ..extension.loading.undefined_names import is_error_handled, meant_import
from .layout import ensure_import
from .steps import Fix, Withheld, plan


@plan
def import_name(ext: Extension, read: ast.Name) -> Fix:
    path = meant_import(ext, read.id)
    if not path:
        raise Withheld("its uses do not point to one standard import")
    title, steps = f"Import {path}", ensure_import(ext, path, read)
    if is_error_handled(ext, read.id):
        return Fix.unsafe(title, steps, "the NameError may be caught now, so calls may take another path")
    return Fix.proven(title, steps, because="every use fits the import, and fails its call without it")
