"""What the rules on tools, docstrings and valves claim, held against the server."""

import ast
from importlib.metadata import distribution

import pytest
from declarations import (
    ACCEPTED_MODELS,
    FOR_PYDANTIC_1,
    IMPORTS,
    PYDANTIC,
    REFUSED_MODELS,
    documented,
    with_user_valves,
    with_valves,
)
from support import code, fixed, surface

from owui_lint.rules import RULES
from owui_lint.server import pydantic_limits, tools, versions


def offered(server, text):
    """The specs that the model is sent, by name."""
    _, (request,) = server.chat(tool=server.save(text))
    return {entry["function"]["name"]: entry["function"] for entry in request["tools"]}


def server_module(path):
    return ast.parse(distribution("open-webui").locate_file(f"open_webui/{path}").read_text(encoding="utf-8"))


@pytest.mark.parametrize("field", [*FOR_PYDANTIC_1, *REFUSED_MODELS])
def test_what_pydantic_refuses_fails_the_save(server, field):
    assert server.save(with_valves(field, top=PYDANTIC)) is None


@pytest.mark.parametrize("field", ACCEPTED_MODELS)
def test_its_look_alikes_save(server, field):
    assert server.save(with_valves(field, top=PYDANTIC))


@pytest.mark.parametrize("name", pydantic_limits.REMOVED_NAMES)
def test_a_removed_name_fails_the_save(server, name):
    assert server.save(with_valves(top=f"{IMPORTS}from pydantic import {name}")) is None


@pytest.mark.parametrize(
    ("field", "body", "result"),
    [
        ('unit: int = "3"', "return repr(self.valves.unit)", "'3'"),
        ('unit: bool = os.getenv("ENABLE_OLLAMA_API")', "return repr(self.valves.unit)", "'false'"),
        ('unit: bool = bool(os.getenv("ENABLE_OLLAMA_API", True))', "return repr(self.valves.unit)", "True"),
        ('unit: str = "C"', 'return repr("unit" in self.valves)', "False"),
        ('unit: str = "C"', "return self.valves.json(indent=2)", "no longer supported"),
    ],
)
def test_what_the_code_gets_from_its_valves(server, field, body, result):
    assert result in server.call_tool(server.save(with_valves(field, body=body)), "run")


@pytest.mark.parametrize(
    ("field", "value"), [("unit: int = 0.7", 0.7), ("unit: str = 30", 30), ('unit: Literal["C"] = "K"', "K")]
)
def test_the_form_cannot_save_a_default_of_another_type(server, field, value):
    assert server.set_valves(server.save(with_valves(field)), {"unit": value}).status_code == 400


def test_a_method_that_hides_a_type_breaks_the_form(server):
    name = server.save(
        with_valves("unit: Optional[dict] = None\ndef dict(self, *args, **options):\n    return {}")
    )
    assert server.get(f"v1/tools/id/{name}/valves/spec").status_code == 500


def test_a_value_copied_in_init_misses_the_setting(server):
    rule = RULES["OWU602"]
    results = []
    for text in (rule.faulty, rule.corrected):
        name = server.save(text)
        server.set_valves(name, {"zone": "CET"}).raise_for_status()
        results.append(server.call_tool(name, "now"))
    assert results == ["noon in UTC", "noon in CET"]


def test_models_that_are_listed_in_init_miss_the_setting(server):
    text = code("""
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                model: str = "old"
            def __init__(self):
                self.valves = self.Valves()
                self.name = self.valves.model
                self.pipes = [{"id": self.valves.model, "name": "A"}]
            def pipe(self, body):
                return "noon"
    """)
    name = server.enable(text)
    server.set_valves(name, {"model": "new"}, group="functions").raise_for_status()
    models = server.get("models?refresh=true").json()["data"]
    assert [(one["id"], one["name"]) for one in models if name in one["id"]] == [(f"{name}.old", "oldA")]


def test_user_valves_on_self_miss_the_setting(server):
    members = "def __init__(self):\n    self._own = self.UserValves()"
    name = server.save(with_user_valves('return self._own.unit + __user__["valves"].unit', members))
    server.set_valves(name, {"unit": "K"}, user=True).raise_for_status()
    assert server.call_tool(name, "run") == "CK"


def test_a_method_outside_its_class_is_not_offered(server):
    rule = RULES["OWU208"]
    assert ["today" in offered(server, text) for text in (rule.faulty, rule.corrected)] == [False, True]


def test_a_converted_section_reaches_the_model_without_debris(server):
    docstring = "Look.\n\nArgs:\n    city (str): A city.\n    __user__ (dict): Who asks.\n"
    text = fixed(documented(docstring, "city: str, __user__: dict = None"))
    spec = offered(server, text)["run"]
    assert [spec] == surface(text)["tools"]
    assert spec["description"].strip() == "Look."
    assert spec["parameters"]["properties"] == {"city": {"description": "A city.", "type": "string"}}


def test_the_word_param_ends_only_the_description(server):
    docstring = "Look (see :param city: below).\n\n:param city: A city (and :param city: again).\n"
    spec = offered(server, documented(docstring))["run"]
    assert spec["description"] == "Look (see "
    assert spec["parameters"]["properties"]["city"]["description"] == "A city (and :param city: again)."


def test_every_built_in_tool_is_known():
    module = server_module("utils/tools.py")
    imported = {
        alias.name
        for node in ast.walk(module)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("open_webui.tools.")
        for alias in node.names
    }
    (chooser,) = [node for node in module.body if getattr(node, "name", "") == "get_builtin_tools"]
    chosen = imported & {node.id for node in ast.walk(chooser) if isinstance(node, ast.Name)}
    assert chosen == tools.BUILTIN_SINCE.keys() - {*tools.TOOL_SEARCH_NAMES, "play_animation"}


def test_every_cited_tool_is_known():
    (names,) = [
        ast.literal_eval(node.value)
        for node in server_module("utils/middleware.py").body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "CITATION_TOOL_NAMES"
    ]
    assert set(names) == {name for name in tools.BUILTIN_SINCE if tools.is_cited(name, versions.NEWEST)}
