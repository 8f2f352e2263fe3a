"""The table of what each release hands to its hooks, and the command that writes it."""

import pytest
from support import code

from owui_lint.maintain import shape_table
from owui_lint.server import hooks, shape_history, shapes, versions
from owui_lint.server.forms import Occasion
from owui_lint.server.shape_history import ANY, Entry

A_RELEASE = {
    "main.py": """
        async def chat_completion(form_data):
            metadata = {"chat_id": form_data.pop("chat_id", None) or "", "files": form_data.get("files")}
    """,
    "functions.py": """
        async def generate_function_chat_completion(form_data, user):
            metadata = form_data.pop("metadata", {})
            files = metadata.get("files", [])
            extra_params = {"__user__": user.model_dump(), "__files__": files}
            extra_params["__tools__"] = {}
    """,
    "utils/chat.py": 'async def chat_action():\n    extra_params = {"__id__": 1}',
    "utils/middleware.py": """
        async def process_chat_payload(form_data, metadata):
            extra_params = {"__metadata__": metadata}
            await process_filter_functions(filter_type="inlet", extra_params=extra_params)
            extra_params["__features__"] = form_data.pop("features", None) or {}
            metadata["tools"] = get_tools({**extra_params, "__messages__": []})
            await process_filter_functions(filter_type="request", extra_params=extra_params)

        async def after_tool(metadata):
            await process_filter_functions(filter_type="request", extra_params={"__metadata__": metadata})
    """,
    "models/users.py": """
        class UserModel:
            id: str
            born: Optional[datetime.date] = None
            secret: dict = Field(exclude=True)
    """,
    "utils/tools.py": 'def get_tools():\n    tool_dict = {"spec": {}}',
    "models/models.py": "class ModelModel:\n    id: str",
}


def test_a_release_is_read_from_its_source(tmp_path):
    for name, text in A_RELEASE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code(text))
    read = shape_table.read_release(tmp_path)
    assert read["user"] == {"id": Entry("str"), "born": Entry("date", may_be_none=True)}
    assert {key: str(entry) for key, entry in read["metadata"].items()} == {
        "chat_id": "any",
        "files": "any|None",
        "tools": "any?",
    }
    assert read["pipe"]["__files__"].may_be_none
    assert read["request"] == {"__metadata__": Entry(ANY), "__features__": Entry(ANY, may_be_missing=True)}
    assert list(read["inlet"]) == ["__metadata__"]
    assert set(read["tool"]) == {"__metadata__", "__features__", "__messages__"}
    assert set(read["inlet.taken"]) == {"chat_id"}
    assert set(read["pipe.taken"]) == {"chat_id", "features", "metadata"}


def test_writing_what_was_read_changes_nothing():
    snapshots = {release: shape_history.snapshot(release) for release in shape_history.changes()}
    assert shape_table.render(snapshots) == shape_history.TABLE.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("hook", "name", "before", "first"),
    [
        ("inlet", "__chat_id__", "0.6.43", "0.7.0"),
        ("stream", "__chat_id__", "0.11.1", "0.11.2"),
        ("tool", "__oauth_token__", "0.6.26", "0.6.27"),
        ("pipe", "__request__", "0.4.8", "0.5.0"),
    ],
)
def test_injected_names_follow_the_release(hook, name, before, first):
    assert name not in hooks.injected(hook, versions.parse(before))
    assert name in hooks.injected(hook, versions.parse(first))
    assert shape_history.since(hook, name, versions.NEWEST) == versions.parse(first)


def test_a_filter_has_the_hooks_of_its_release():
    assert hooks.of_class("Filter", (0, 1, 0)) == hooks.of_class("Filter", (0, 5, 16)) == ("inlet", "outlet")
    assert hooks.of_class("Filter", (0, 11, 1)) == ("inlet", "stream", "outlet")
    assert "request" in hooks.of_class("Filter", (0, 11, 2))


def test_files_were_none_before_they_were_an_empty_list():
    assert shapes.arguments("pipe", (0, 12, 0))["__files__"].none_when == (Occasion.NO_FILES,)
    assert shapes.arguments("pipe", (0, 12, 1))["__files__"].none_when == ()


@pytest.mark.parametrize("hook", hooks.ALL_HOOKS)
def test_every_release_describes_every_argument(hook):
    for release in [(0, 1, 0), *versions.RELEASES, (9, 0, 0)]:
        assert shapes.arguments(hook, release).keys() >= set(hooks.injected(hook, release))
