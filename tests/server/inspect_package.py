"""Import Open WebUI, and write where the API table disagrees with it. The last line counts the names."""

import importlib
import inspect
import sys
from pathlib import Path

import open_webui

from owui_lint.server import api
from owui_lint.server.versions import NEWEST

compared = 0


def check(path, value):
    global compared
    compared += 1
    symbol = api.lookup(path, NEWEST)
    if symbol.kind == api.MISSING:
        yield f"{path} is missing from the table"
    elif symbol.kind in ("def", "async") and callable(value):
        names = [p.name for p in inspect.signature(value).parameters.values() if "VAR" not in p.kind.name]
        listed = [part.rstrip("=") for part in symbol.detail.split(",") if part and not part.startswith("*")]
        if inspect.iscoroutinefunction(value) != (symbol.kind == "async") or names != listed:
            yield f"{path} is not {symbol.kind} ({symbol.detail})"
    elif symbol.kind == "instance" and symbol.path == path and type(value).__name__.endswith("Table"):
        for name in dir(value):
            yield from check(f"{path}.{name}", getattr(value, name))


def is_conditional(module, name):
    """The table lists a name that only some settings bind."""
    lines = inspect.getsource(module).split("\n")
    return not any(
        line.startswith((f"{name} =", f"def {name}(", f"async def {name}(", f"class {name}"))
        for line in lines
    )


def disagreements():
    root = Path(open_webui.__file__).parent
    on_disk = {".".join(file.relative_to(root.parent).with_suffix("").parts) for file in root.rglob("*.py")}
    on_disk = {name.removesuffix(".__init__") for name in on_disk}
    for name in sorted(on_disk | {name for name in table.modules(NEWEST) if api.described(name, "", NEWEST)}):
        if api.lookup(name, NEWEST).kind == api.MISSING:
            yield f"{name} is missing from the table"
        if api.described(name, "", NEWEST) != "module":
            continue
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name.startswith(api.PACKAGE):
                yield f"{name} is not in the package"
            continue  # It needs an optional library.
        for key, value in list(vars(module).items()):
            yield from check(f"{name}.{key}", value)
        for key in filter(None, api.histories(name)):
            owner, _, member = key.partition(".")
            if (
                api.described(name, key, NEWEST)
                and not hasattr(module, owner)
                and not is_conditional(module, owner)
            ):
                yield f"{name}.{key} is not in the package"
            elif (
                member and api.described(name, key, NEWEST) not in (None, "value") and hasattr(module, owner)
            ):
                if not hasattr(getattr(module, owner), member):
                    yield f"{name}.{key} is not in the package"


Path(sys.argv[1]).write_text("\n".join([*disagreements(), str(compared)]))
