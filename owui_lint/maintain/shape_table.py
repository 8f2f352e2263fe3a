"""Add releases to the table of what Open WebUI hands to each hook. Their source is read, never imported."""

import argparse
import ast
import warnings
import zipfile
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path

from ..server import shape_history, versions
from ..server.shape_history import ANY, GONE, Entry
from ..server.versions import Version
from .built_dicts import (
    Definition,
    all_items,
    assigned_to,
    calls_in,
    items_of,
    key_text,
    last_value,
    unpacked,
    variable_items,
)

Entries = dict[str, Entry]
Snapshot = dict[str, Entries]

# The modules that call extensions, or build what is passed to them. No release has them all.
MODULES = (
    "main.py",
    "events.py",
    "functions.py",
    "routers/tasks.py",
    "utils/actions.py",
    "utils/chat.py",
    "utils/context_compaction.py",
    "utils/filter.py",
    "utils/middleware.py",
    "utils/payload.py",
    "utils/tool_search.py",
    "utils/tools.py",
    "models/models.py",
    "models/users.py",
    "apps/webui/main.py",
    "apps/webui/models/models.py",
)
FORM_VARIABLES = ("form_data", "body")
PLAIN_TYPES = ("str", "int", "bool", "dict", "list", "date")


class Release:
    """The top-level definitions of one release, by name."""

    def __init__(self, package: Traversable) -> None:
        self.definitions: list[Definition] = []
        for module in MODULES:
            file = package.joinpath(module)
            if file.is_file():
                statements = ast.parse(file.read_bytes()).body
                self.definitions += [node for node in statements if isinstance(node, Definition)]

    def named(self, *names: str) -> list[Definition]:
        return [definition for definition in self.definitions if definition.name in names]

    def first(self, *names: str) -> Definition:
        """The definition with the first of the names that this release has."""
        for name in names:
            if found := self.named(name):
                return found[-1]
        raise LookupError(f"there is no {names[0]}")

    def calls(self, name: str) -> Iterator[tuple[Definition, ast.Call]]:
        for definition in self.definitions:
            for call in calls_in(definition, name):
                yield definition, call


def read_release(package: Traversable) -> Snapshot:
    release = Release(package)
    snapshot = {"user": _user(release), "model.info": _fields(release.first("ModelModel"))}
    snapshot["tools entry"] = _tools_entry(release.first("get_tools"))
    snapshot |= _metadata(release)
    snapshot |= _taken_from_body(release)
    for hook, sites in _call_sites(release).items():
        snapshot[hook] = _injected(sites, snapshot["metadata"])
    return snapshot


def _call_sites(release: Release) -> dict[str, list[dict[str, ast.expr]]]:
    """For each hook, the keyword arguments on offer at each place that calls it."""
    payload = release.first("process_chat_payload", "ChatCompletionMiddleware")
    common = last_value(payload, "extra_params", _first_inlet_line(payload))
    pipe = release.first("generate_function_chat_completion")
    sites = {
        "pipe": [variable_items(pipe, "extra_params", pipe.end_lineno or 0)],
        "action": [all_items(release.named("chat_action"))],
    }
    if dispatchers := release.named("dispatch_event_functions"):
        sites["event"] = [all_items(dispatchers)]

    per_filter = all_items(release.named("process_filter_functions", "get_filter_params"))
    for caller, call in release.calls("process_filter_functions"):
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        hook = ast.literal_eval(keywords["filter_type"])
        sites.setdefault(hook, []).append(items_of(caller, keywords["extra_params"]) | per_filter)
    if "inlet" not in sites:
        # The oldest releases have one loop for inlets, and another for outlets.
        per_inlet = all_items(release.named("chat_completion_filter_functions_handler"))
        sites["inlet"] = [items_of(payload, common) | per_inlet]
        sites["outlet"] = [all_items(release.named("chat_completed"))]

    caller = (
        payload if any(calls_in(payload, "get_tools")) else release.first("chat_completion_tools_handler")
    )
    for_tools = items_of(caller, next(calls_in(caller, "get_tools")).args[-1])
    sites["tool"] = [items_of(payload, common) | for_tools | all_items(release.named("get_tools"))]
    return sites


def _injected(sites: list[dict[str, ast.expr]], metadata: Entries) -> Entries:
    entries = {}
    for site in sites:
        for name, value in site.items():
            if name.startswith("__"):
                is_always = all(name in other for other in sites)
                entries[name] = Entry(ANY, _may_be_none(value, metadata), not is_always)
    return entries


def _user(release: Release) -> Entries:
    pipe = release.first("generate_function_chat_completion")
    user = variable_items(pipe, "extra_params", pipe.end_lineno or 0)["__user__"]
    if isinstance(user, ast.Dict):
        return {key: Entry("str") for key in items_of(pipe, user)}
    return _fields(release.first("UserModel"))


def _tools_entry(get_tools: Definition) -> Entries:
    entries = [items_of(get_tools, value) for value in assigned_to(get_tools, "tool_dict")]
    return {key: Entry(ANY) for entry in entries for key in entry}


def _fields(model: Definition) -> Entries:
    """The keys of a pydantic model's `model_dump()`."""
    entries = {}
    for field in model.body:
        if isinstance(field, ast.AnnAssign) and "exclude=True" not in ast.unparse(field):
            names = {ast.unparse(part).rpartition(".")[2] for part in ast.walk(field.annotation)}
            outermost = next((name for name in ("list", *PLAIN_TYPES) if name in names), ANY)
            entries[ast.unparse(field.target)] = Entry(outermost, bool(names & {"Optional", "None"}))
    return entries


def _metadata(release: Release) -> Snapshot:
    """A key of the first literal is there in every chat. The others are added on the way, or by a task."""
    route = release.first("ChatCompletionMiddleware", "chat_completion")
    literal = next(
        node for node in assigned_to(route, "metadata") if isinstance(node, ast.Dict) and node.keys
    )
    entries = {key: Entry(ANY, may_be_missing=True) for key in _added_to_metadata(release)}
    written_out = dict(zip(map(key_text, literal.keys), literal.values, strict=True))
    items = items_of(route, literal)
    for key, value in items.items():
        entries[key] = Entry(ANY, _may_be_none(value, {}), key not in written_out)
    if "model" in written_out and ast.unparse(written_out["model"]) == "model_info":
        entries["model"] = Entry("BaseModel", may_be_none=True)
    parameters = items_of(route, items["params"]) if "params" in items else {}
    return {"metadata": entries, "metadata.params": dict.fromkeys(parameters, Entry(ANY))}


def _added_to_metadata(release: Release) -> Iterator[str]:
    for definition in release.definitions:
        for node in ast.walk(definition):
            match node:
                case ast.Subscript(value=ast.Name(id="metadata"), slice=key, ctx=ast.Store()):
                    yield from filter(None, [key_text(key)])
                case ast.Call(func=ast.Attribute(value=ast.Name(id="metadata"), attr="update"), args=[added]):
                    yield from items_of(definition, added)
                case ast.Dict() if any(ast.unparse(value) == "metadata" for value in unpacked(node)):
                    yield from filter(None, map(key_text, node.keys))
                case ast.Dict() if "task" in map(key_text, node.keys):
                    yield from filter(None, map(key_text, node.keys))


def _taken_from_body(release: Release) -> Snapshot:
    """The keys that the server takes out of a request before each hook sees it."""
    payload = release.first("process_chat_payload", "ChatCompletionMiddleware")
    inlet_line = _first_inlet_line(payload)
    taken = [key for route in release.named("chat_completion") for key, _ in _popped(route)]
    taken += [key for step in release.named("apply_params_to_form_data") for key, _ in _popped(step)]
    before_inlet = taken + [key for key, line in _popped(payload) if line < inlet_line]
    before_request = taken + [key for key, _ in _popped(payload)]
    in_pipe = [key for key, _ in _popped(release.first("generate_function_chat_completion"))]
    stages = {"inlet": before_inlet, "request": before_request, "pipe": before_request + in_pipe}
    return {f"{hook}.taken": dict.fromkeys(keys, Entry(ANY)) for hook, keys in stages.items()}


def _popped(definition: Definition) -> Iterator[tuple[str, int]]:
    for call in calls_in(definition, "pop"):
        if isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) in FORM_VARIABLES:
            if key := key_text(call.args[0]):
                yield key, call.lineno


def _first_inlet_line(payload: Definition) -> int:
    names = ("process_filter_functions", "chat_completion_filter_functions_handler")
    return min(call.lineno for name in names for call in calls_in(payload, name))


def _may_be_none(value: ast.expr, metadata: Entries) -> bool:
    match value:
        case ast.Constant(value=None):
            return True
        case ast.IfExp():
            return _may_be_none(value.body, metadata) or _may_be_none(value.orelse, metadata)
        case ast.BoolOp(op=ast.Or()):
            return _may_be_none(value.values[-1], metadata)
        case ast.Call(func=ast.Attribute(attr="get" | "pop", value=owner), args=[key, *default]):
            stored = metadata.get(key_text(key)) if ast.unparse(owner) == "metadata" else None
            return not default or _may_be_none(default[0], metadata) or bool(stored and stored.may_be_none)
    return False


def render(snapshots: dict[Version, Snapshot]) -> str:
    changes: list[tuple[str, str, Version, str]] = []
    before: dict[tuple[str, str], str] = {}
    for release, snapshot in sorted(snapshots.items()):
        now = {(subject, key): str(entry) for subject in snapshot for key, entry in snapshot[subject].items()}
        for subject, key in before.keys() | now.keys():
            if before.get((subject, key)) != now.get((subject, key)):
                changes.append((subject, key, release, now.get((subject, key), GONE)))
        before = now
    rows = [(subject, key, versions.show(since), entry) for subject, key, since, entry in sorted(changes)]
    return "".join("\t".join(row) + "\n" for row in rows)


def _open(path: Path) -> tuple[Version, Traversable]:
    root: Traversable = path if path.is_dir() else zipfile.Path(path)
    for child in root.iterdir():
        if child.name.startswith("open_webui-") and child.name.endswith(".dist-info"):
            if release := versions.parse(child.name.removesuffix(".dist-info").partition("-")[2]):
                return release, root / "open_webui"
    raise LookupError("it holds no final release of Open WebUI")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, help="a release's wheel, packed or unpacked")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    snapshots = {release: shape_history.snapshot(release) for release in shape_history.changes()}
    for path in arguments.wheels:
        try:
            release, package = _open(path)
            snapshots[release] = read_release(package)
        except (OSError, LookupError, SyntaxError, zipfile.BadZipFile) as error:
            parser.error(f"{path}: {error}")
    shape_history.TABLE.write_text(render(snapshots), encoding="utf-8", newline="\n")
    print(f"{shape_history.TABLE}: read {len(arguments.wheels)} releases")


if __name__ == "__main__":
    main()
