"""The names that a module binds, with the members of its classes."""

import ast
from collections.abc import Iterator

from ..entries import MODULE, VALUE, Entry, Names
from .functions import CONTEXT_MANAGERS, read_function
from .syntax import FunctionNode, Namespace, called_name, dotted, executed, imported_paths, is_ours, text_of
from .types import ANY, Inference, annotated_type, union

_SETTINGS = ("PersistentConfig", "ConfigVar")
_OPENING_METHODS = ("__getattr__", "__getitem__", "__iter__", "__len__")
_CLOSED_DICTS = ("SRC_LOG_LEVELS",)  # The server may add keys to any other dict.


def read_module(tree: ast.Module, package: str) -> Names:
    """`package` is where the module's relative imports start."""
    statements = list(executed(tree.body))
    namespace = Namespace(package, {name: name for name in _own_names(statements, package)})
    names = {"": MODULE}
    for statement in statements:
        if isinstance(statement, ast.Delete):
            for target in statement.targets:
                names.pop(dotted(target), None)
        for name, entry in _bound(statement, namespace).items():
            # Where branches disagree, only the name's existence is certain.
            is_certain = names.get(name, entry) == entry or statement in tree.body
            names[name] = entry if is_certain else VALUE
    if names.pop("*", None):
        names[""] = Entry("module", is_open=True)
    for name in _CLOSED_DICTS:
        if name in names and names[name].kind != "alias" and (keys := _keys(name, statements)) is not None:
            names[name] = Entry("dict", keys=keys)
    return names


def _own_names(statements: list[ast.stmt], package: str) -> Iterator[str]:
    """The module's names that may stand for something of the package."""
    for statement in statements:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call()) if name != "log":
                yield name
            case ast.ImportFrom():
                yield from (name for name, path in imported_paths(statement, package) if is_ours(path))


def _bound(statement: ast.stmt, namespace: Namespace) -> Names:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return read_function(statement, namespace)
        case ast.ClassDef():
            return _read_class(statement, namespace)
        case ast.ImportFrom():
            paths = imported_paths(statement, namespace.package)
            return {name: Entry("alias", path) if is_ours(path) else VALUE for name, path in paths}
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return {name: _assigned(value, namespace)}
    return dict.fromkeys(_stored_names(statement), VALUE)


def _stored_names(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in statement.names)
    if isinstance(statement, FunctionNode | ast.ClassDef):
        yield statement.name
    if isinstance(statement, ast.AnnAssign) and not statement.value:
        return
    targets = [*getattr(statement, "targets", []), *getattr(statement, "items", [])]
    for target in filter(None, [*targets, getattr(statement, "target", None)]):
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id


def _assigned(value: ast.expr, namespace: Namespace) -> Entry:
    callee = called_name(value)
    if isinstance(value, ast.Call) and callee in _SETTINGS:
        key = text_of(value.args[1]) if len(value.args) > 1 else None
        return Entry("setting", key or "")
    if callee in CONTEXT_MANAGERS:
        return Entry(CONTEXT_MANAGERS[callee])
    if isinstance(value, ast.Name) and (target := namespace.reference(value)):
        return Entry("alias", target)
    made = union(Inference(namespace).options(value))
    return Entry("value", type=made) if "()" in made else VALUE


def _keys(name: str, statements: list[ast.stmt]) -> tuple[str, ...] | None:
    """The keys of a dict that starts as a display, and may be filled by a loop over a list of names."""
    displays: dict[str, ast.expr] = {}
    loops: dict[str, str] = {}
    keys: list[ast.expr | None] = []
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=variable)], value=value):
                displays[variable] = value
            case ast.For(target=ast.Name(id=variable), iter=ast.Name(id=source)):
                loops[variable] = source
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=owner), slice=key)]) if owner == name:
                listed = displays.get(loops.get(dotted(key), ""))
                keys += listed.elts if isinstance(listed, ast.List) else [key]
    start = displays.get(name)
    if not isinstance(start, ast.Dict):
        return None
    texts = {text_of(key) for key in (*start.keys, *keys)}
    return None if None in texts else tuple(sorted(map(str, texts)))


def _read_class(cls: ast.ClassDef, namespace: Namespace) -> Names:
    methods = [node for node in cls.body if isinstance(node, FunctionNode)]
    is_open = bool(cls.decorator_list) or any(method.name in _OPENING_METHODS for method in methods)
    bases = tuple(namespace.reference(base) or dotted(base) or ANY for base in cls.bases)
    members: Names = {}
    for node in ast.walk(cls):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if dotted(node.value) in ("self", "cls", cls.name):
                members[node.attr] = VALUE
    for statement in executed(cls.body):
        members |= dict.fromkeys(_stored_names(statement), VALUE)
        if isinstance(statement, ast.AnnAssign) and _is_field(statement):
            members[dotted(statement.target)] = _field(statement, namespace)
    for name in members.keys() & _validated_fields(methods):
        members[name] = members[name]._replace(type="")
    names = {f"{cls.name}.{name}": entry for name, entry in members.items()}
    for method in methods:
        names |= read_function(method, namespace, cls.name)
    names = {name: entry for name, entry in names.items() if ".__" not in name or ".__init__" in name}
    return {
        cls.name: Entry("class", is_open=is_open, bases=bases, extra=_extra(cls) if bases else ""),
        **names,
    }


def _validated_fields(methods: list[FunctionNode]) -> set[str | None]:
    """The fields whose validators may take or give another type than the declared one."""
    decorators = [node for method in methods for node in method.decorator_list if isinstance(node, ast.Call)]
    validators = [node for node in decorators if called_name(node) in ("field_validator", "validator")]
    return {text_of(name) for validator in validators for name in validator.args}


def _is_field(statement: ast.AnnAssign) -> bool:
    name = dotted(statement.target)
    is_shared = "ClassVar" in ast.unparse(statement.annotation)
    return not is_shared and not name.startswith("_") and name != "model_config"


def _field(statement: ast.AnnAssign, namespace: Namespace) -> Entry:
    field_type = annotated_type(statement.annotation, namespace)
    default = statement.value
    if isinstance(default, ast.Call) and called_name(default) == "Field":
        keywords = [given.value for given in default.keywords if given.arg in ("default", "default_factory")]
        default = next(iter([*default.args, *keywords]), None)
    is_required = default is None or (isinstance(default, ast.Constant) and default.value is ...)
    return Entry("field", type="" if field_type == ANY else field_type, is_required=is_required)


def _extra(cls: ast.ClassDef) -> str:
    """What a model does with arguments that are not its fields."""
    stated = []
    for node in ast.walk(cls):
        match node:
            case ast.keyword(arg="extra", value=value) | ast.Assign(targets=[ast.Name("extra")], value=value):
                stated.append(text_of(value))
            case ast.Assign(targets=[ast.Name(id="model_config")], value=ast.Dict(keys=keys, values=values)):
                stated += [text_of(v) for key, v in zip(keys, values, strict=True) if text_of(key) == "extra"]
            case ast.keyword(arg="alias" | "validation_alias" | "alias_generator"):
                stated.append("convert")
            case ast.Call(func=ast.Name(id="model_validator"), keywords=[mode]) if (
                text_of(mode.value) != "after"
            ):
                stated.append("convert")
    return next((extra for extra in ("allow", "convert", "forbid", "ignore") if extra in stated), "")
