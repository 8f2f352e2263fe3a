"""Import Open WebUI, and write where the API table disagrees with it. The last line counts the names."""

import importlib
import inspect
import sys
from pathlib import Path

import open_webui
from fastapi import params

from owui_lint.server import api, config_keys, signatures, table
from owui_lint.server.entries import APP_STATE, MODULE, Entry
from owui_lint.server.versions import NEWEST

compared = []


def check(path, value):
    compared.append(path)
    symbol = api.lookup(path, NEWEST)
    if symbol.kind == api.MISSING:
        yield f"{path} is missing from the table"
    elif symbol.path != path and symbol.kind not in api.CALLABLE:
        return  # It is checked where it is defined.
    elif symbol.kind in api.CALLABLE and callable(value):
        yield from check_function(symbol, value)
    elif symbol.kind == "dict" and set(value) != set(symbol.entry.keys):
        yield f"{path} has the keys {sorted(value)}"
    elif symbol.kind == "class":
        yield from check_class(symbol, value)
    elif symbol.kind == "instance" and value is not None:
        if f"{type(value).__module__}.{type(value).__name__}" not in symbol.classes:
            yield f"{path} is a {type(value)}"
        for name in dir(value):
            yield from check(f"{path}.{name}", getattr(value, name, None))


def kind_of(function):
    inner = inspect.unwrap(function)
    if inner is not function and inspect.isasyncgenfunction(inner):
        return "async with"
    if inner is not function and inspect.isgeneratorfunction(inner):
        return "with"
    return "async" if inspect.iscoroutinefunction(function) else "def"


def check_function(symbol, function):
    if kind_of(function) != symbol.kind:
        yield f"{symbol.path} is not {symbol.kind}"
    if symbol.entry.signature is None:
        return
    real = [p for p in inspect.signature(function).parameters.values() if "VAR" not in p.kind.name]
    if [parameter.name for parameter in real] != signatures.parameter_names(symbol.entry.signature):
        yield f"{symbol.path} does not take ({symbol.entry.signature})"
    for parameter in real:
        entry = table.entry(symbol.module, f"{symbol.name}({parameter.name})", NEWEST) or Entry("parameter")
        is_marker = isinstance(parameter.default, params.Depends | params.Param | params.Body)
        if entry.marker != (type(parameter.default).__name__ if is_marker else ""):
            yield f"{symbol.path}({parameter.name}) has the default {parameter.default!r}"


def check_class(symbol, cls):
    for name in dir(cls):
        if api.lookup(f"{symbol.path}.{name}", NEWEST).kind == api.MISSING:
            yield f"{symbol.path}.{name} is missing from the table"
    if api.foreign_bases(symbol, NEWEST) != {api.MODEL_BASE}:
        return
    listed = {name: field.entry.is_required for name, field in api.fields(symbol, NEWEST).items()}
    if listed != {name: field.is_required() for name, field in cls.model_fields.items()}:
        yield f"{symbol.path} does not have the fields {listed}"
    if api.extra(symbol, NEWEST) not in ("convert", cls.model_config.get("extra", "ignore")):
        yield f"{symbol.path} does not {api.extra(symbol, NEWEST)} extras"


def is_conditional(module, name):
    """The table lists a name that only some settings bind."""
    starts = (f"{name} =", f"def {name}(", f"async def {name}(", f"class {name}")
    return not any(line.startswith(starts) for line in inspect.getsource(module).split("\n"))


def check_module(name, module):
    for key, value in list(vars(module).items()):
        yield from check(f"{name}.{key}", value)
    for key, entry in table.names(name, NEWEST).items():
        owner, _, member = key.partition(".")
        if not key or entry.kind == "parameter":
            continue
        if not hasattr(module, owner):
            if not is_conditional(module, owner):
                yield f"{name}.{key} is not in the package"
        elif member and entry.kind in api.CALLABLE and not hasattr(getattr(module, owner), member):
            yield f"{name}.{key} is not in the package"


def check_modules():
    root = Path(open_webui.__file__).parent
    on_disk = {".".join(file.relative_to(root.parent).with_suffix("").parts) for file in root.rglob("*.py")}
    on_disk = {name.removesuffix(".__init__") for name in on_disk}
    for name in sorted(on_disk | set(table.modules(NEWEST))):
        if api.lookup(name, NEWEST).kind == api.MISSING:
            yield f"{name} is missing from the table"
        if table.entry(name, "", NEWEST) != MODULE:
            continue
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name.startswith(api.PACKAGE):
                yield f"{name} is not in the package"
            continue  # It needs an optional library.
        yield from check_module(name, module)


def check_registries():
    from open_webui.main import app
    from open_webui.models.config import Config

    for key in Config.DEFAULTS.keys() - config_keys.keys(NEWEST).keys():
        yield f"the key {key} is missing from the table"
    for name in app.state._state.keys() - table.names(APP_STATE, NEWEST).keys():
        yield f"app.state.{name} is missing from the table"


Path(sys.argv[1]).write_text("\n".join([*check_modules(), *check_registries(), str(len(compared))]))
