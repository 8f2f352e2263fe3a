"""Features that the target release does not have yet."""

import pytest
from extensions import action, emitting_tool, filter_with, own
from support import tool

HTML = "from fastapi.responses import HTMLResponse"
PAGE = 'HTMLResponse("a", headers={"Content-Disposition": "inline"})'


@pytest.mark.parametrize(
    ("rule", "text", "before", "since"),
    [
        (
            "OWU512",
            emitting_tool('await __event_emitter__({"type": "embeds", "data": {"embeds": []}})'),
            "0.6.31",
            "0.6.32",
        ),
        ("OWU707", filter_with("inlet", "return body", members="toggle = True"), "0.6.9", "0.6.10"),
        ("OWU708", filter_with("stream", "return event", members="inlet = None"), "0.5.16", "0.5.17"),
        ("OWU708", filter_with("request", "return body", members="inlet = None"), "0.11.1", "0.11.2"),
        ("OWU408", tool(f"return {PAGE}", top=HTML), "0.6.30", "0.6.31"),
        ("OWU408", tool(f'return {PAGE}, "shown"', top=HTML), "0.8.10", "0.8.11"),
        ("OWU408", action(f"return {PAGE}", top=HTML), "0.7.2", "0.8.0"),
        ("OWU408", tool('return {"a": 1}'), "0.5.20", "0.6.0"),
    ],
)
def test_the_first_release_with_a_feature(rule, text, before, since):
    (finding,) = own(rule, text, before)
    assert since in finding.message
    assert own(rule, text, since) == []


def test_a_toggle_that_is_off_needs_nothing():
    assert own("OWU707", filter_with("inlet", "return body", members="toggle = False"), "0.6.5") == []


def test_a_feature_behind_a_test_of_the_release():
    body = f'if VERSION >= "0.8.11":\n    return {PAGE}, "shown"\nreturn "shown"'
    assert own("OWU408", tool(body, top=f"{HTML}\nfrom open_webui.env import VERSION"), "0.8.10") == []
