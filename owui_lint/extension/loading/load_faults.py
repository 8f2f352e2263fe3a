"""Code that would work as an ordinary module, but not as the server loads it."""

import ast
from collections.abc import Iterator

from ...python.evaluation.objects import Instance
from ...python.following.uses import How
from ...python.scopes import Class, Function
from ...python.source import words_in
from ...server import api
from ..base import Extension
from ..reach import at_load, in_use
from ..settings.valves import valve_models

_READING_METHODS = ("read_text", "read_bytes", "open")


def relative_imports(ext: Extension) -> list[ast.ImportFrom]:
    """Those that nothing guards. If any stops the file from loading, the rest do not matter yet."""
    relative = [statement for statement in ext.index.all(ast.ImportFrom) if statement.level]
    unguarded = [
        statement
        for statement in relative
        if not ext.guards.catcher(statement, "ImportError") and not any(ext.guards.at(statement))
    ]
    return [
        statement for statement in unguarded if ext.index.scope_of(statement) is ext.index.module
    ] or unguarded


def reads_of_own_file(ext: Extension) -> Iterator[ast.AST]:
    """The calls that open `__file__` during a request."""
    for name in ext.index.reads("__file__"):
        for call in _opening_calls(ext, name):
            scope = ext.index.scope_of(call)
            if scope in in_use(ext) and scope not in at_load(ext):
                yield call


def _opening_calls(ext: Extension, path: ast.AST) -> Iterator[ast.AST]:
    for use in ext.graph.uses(path):
        if use.how is not How.ARGUMENT or use.is_nested or not isinstance(use.site, ast.Call):
            continue
        callee = ext.values.path(use.site.func)
        if callee == "builtins.open":
            yield use.site
        elif callee == "pathlib.Path" and len(use.site.args) == 1:
            methods = [later.site for later in ext.graph.uses(use.site) if later.how is How.ATTRIBUTE]
            yield from (method for method in methods if getattr(method, "attr", "") in _READING_METHODS)


def raising_properties(ext: Extension) -> Iterator[Function]:
    for method in ext.classes.methods(ext.cls):
        is_getter = not {"property", "cached_property"}.isdisjoint(method.decorator_names)
        if is_getter and method.node in ext.classes.member(ext.cls, method.name):
            raises = ext.summaries.raises(method)
            only_raises = not method.all(ast.Return) and not ext.program.control.passes(method.node.body)
            if (raises and only_raises) or any(_is_sure_when_new(ext, statement) for statement in raises):
                yield method


def _is_sure_when_new(ext: Extension, statement: ast.Raise) -> bool:
    """Whether a `raise` is reached outright, or only asks that valves still have their empty defaults."""
    holders = [parent for _, parent in ext.index.ancestors(statement)][:-1]
    if not all(isinstance(holder, ast.If) for holder in holders):
        return False
    returns = ext.index.scope_of(statement).all(ast.Return)
    guards = list(ext.guards.at(statement))
    is_passed_by = not guards and any(node.lineno < statement.lineno for node in returns)
    return not is_passed_by and all(not holds and _is_empty_valve(ext, test) for test, holds in guards)


def _is_empty_valve(ext: Extension, node: ast.expr) -> bool:
    model = valve_models(ext).get("Valves")
    if not model or not isinstance(node, ast.Attribute) or ext.index.stores(node.attr):
        return False
    defaults = [field.default for field in model.fields if field.name == node.attr]
    is_empty = any(isinstance(default, ast.Constant) and not default.value for default in defaults)
    return is_empty and ext.values.of(node.value).only == Instance(model.cls)


def tables_declared_once(ext: Extension) -> Iterator[Class]:
    """The models on the server's `Base` that cannot be declared a second time."""
    # The file may take its table out of the metadata first, or look whether it is there.
    if any(use.attr in ("remove", "clear", "tables") for use in _uses_of_metadata(ext)):
        return
    for cls in ext.index.classes:
        if "__tablename__" not in cls.bindings or cls.parent is not ext.index.module:
            continue
        if not ext.guards.is_unconditional(cls.node) or not _is_on_server_base(ext, cls):
            continue
        options = [ext.index.assigned(binding) for binding in ext.classes.member(cls, "__table_args__")]
        if not any(map(_may_allow_it, options)):
            yield cls


def _uses_of_metadata(ext: Extension) -> list[ast.Attribute]:
    parents = [ext.index.parents[node] for node in ext.index.attributes.get("metadata", ())]
    return [parent for parent in parents if isinstance(parent, ast.Attribute)]


def _is_on_server_base(ext: Extension, cls: Class) -> bool:
    bases = [base for base in ext.classes.foreign_bases(cls) if base and base.startswith(f"{api.PACKAGE}.")]
    return any(api.lookup(base, ext.server).path.endswith(".internal.db.Base") for base in bases)


def _may_allow_it(table_args: ast.expr | None) -> bool:
    """The options are a dict, or the last of a tuple of constraints."""
    options = table_args.elts[-1] if isinstance(table_args, ast.Tuple) and table_args.elts else table_args
    if isinstance(options, ast.Dict) and all(options.keys):
        return not {"extend_existing", "keep_existing"}.isdisjoint(words_in(options))
    return not (isinstance(options, ast.Call) and options is not table_args)
