"""OWU910."""

import pytest
from projects import owui_check, reported, write
from support import run, tool


def commented(comment, keyword="def"):
    return tool('return ""', keyword=keyword).replace("(self):", f"(self):  {comment}")


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# noqa: OWU401", []),
        ("# noqa: OWU4, E501 non-blocking", []),
        ("# noqa: sync-tool", []),
        ("# noqa", []),
        ("# noqa: OWU401, OWU402", ["'OWU402' suppresses nothing"]),
        ("# noqa: OWU401 blocking-call", ["'blocking-call' suppresses nothing"]),
        ("# noqa: OWU401, OWU499", ["no rule is called 'OWU499'"]),
        ("# noqa: owu401", ["no rule is called 'owu401'"]),
        ("# noqa: sync-tol", ["write 'sync-tool'"]),
        ("# noqa: OWU402, OWU910", []),
    ],
)
def test_comments(tmp_path, comment, expected):
    write(tmp_path, {"a.py": commented(comment)})
    lines = owui_check(tmp_path, "--select=unused-noqa", "--format=concise").stdout.splitlines()
    assert len(lines) == len(expected)
    assert all(part in line for part, line in zip(expected, lines, strict=True))


def test_it_is_opt_in_and_works_under_flake8(tmp_path):
    write(tmp_path, {"a.py": commented("# noqa: OWU401", "async def")})
    assert reported(tmp_path) == []
    assert run("flake8", "--select=OWU910", cwd=tmp_path).stdout.startswith("./a.py:2:35: OWU910 ")


def test_text_in_a_string_is_no_comment(tmp_path):
    write(tmp_path, {"a.py": tool('return "# noqa: OWU402"')})
    assert reported(tmp_path, "--select=OWU910") == []


def test_a_comment_may_serve_either_extension_of_a_file(tmp_path):
    hook = "class Filter:\n    def inlet(self, body):  # noqa: OWU703\n        pass\n"
    write(tmp_path, {"a.py": commented("# noqa: OWU401").replace("(self)", "(self, __user__=None)") + hook})
    assert reported(tmp_path, "--select=OWU910") == []
