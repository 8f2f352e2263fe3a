"""OWU205, OWU206 and OWU916."""

import pytest
from declarations import found
from support import codes, tool


def named(name, description="Search the web for an image."):
    return tool('return ""').replace("def run", f"def {name}").replace("Run.", description)


@pytest.mark.parametrize(
    ("name", "server", "words"),
    [
        ("ask_user", "0.11.1", "the method never runs"),
        ("ask_user", "0.11.0", None),
        ("call_tool", "0.12.0", "Tool Search is switched off"),
        ("search_tools", "0.11.4", None),
        ("query_chat_files", "0.11.0", "parsed for citations"),
        ("query_chat_files", "0.8.12", None),
        ("fetch_url", "0.8.3", "can no longer call"),
        ("search_web", "0.11.3", "parsed for citations"),
        ("search_web", "0.11.4", None),
        ("search_notes", "0.6.43", None),
    ],
)
def test_the_servers_own_names(name, server, words):
    assert [words in one.message for one in found(named(name), 205, server)] == ([True] if words else [])


def test_standing_in_for_a_feature_is_reported_on_request():
    assert (codes(named("generate_image")), len(found(named("generate_image"), 916))) == ([], 1)
    assert codes(named("generate_image", "Tell the time.")) == ["OWU205"]


@pytest.mark.parametrize(
    ("name", "expected"), [("a" * 64, []), ("a" * 65, ["OWU206"]), ("größe", ["OWU206"])]
)
def test_names_that_providers_take(name, expected):
    assert codes(named(name)) == expected


def test_a_memory_tool_stands_in_only_if_it_uses_the_servers_memories():
    text = named("add_memory", "Keep a fact.")
    assert codes(text) == ["OWU205"]
    text = "from open_webui.models.memories import Memories\n" + text
    assert (codes(text), len(found(text, 916))) == ([], 1)
