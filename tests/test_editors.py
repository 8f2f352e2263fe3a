"""The editor routes, through real clients and servers."""

import asyncio
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import pytest
from lsprotocol import types
from projects import owui_check, write
from pygls.lsp.client import LanguageClient
from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter
from support import BIN, ROOT, code, fixed, sample, surface, tool

from owui_lint.fixes.suppression import suppressed
from owui_lint.lint import lint
from owui_lint.noqa import without_suppressed
from owui_lint.python.source import Source

ENV = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
SYNC = tool('return ""', keyword="def")


class Editor:
    def __init__(self, folder):
        self.client = LanguageClient("tests", "1")
        self.document = types.TextDocumentIdentifier((folder / "a é.py").as_uri())
        self.published, self.messages, self.version = asyncio.Queue(), [], 0
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))

    async def diagnostics(self):
        return list((await asyncio.wait_for(self.published.get(), 60)).diagnostics)

    async def type(self, text):
        self.text, self.version, uri = text, self.version + 1, self.document.uri
        if self.version == 1:
            self.client.text_document_did_open(
                types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 1, text))
            )
        else:
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            versioned = types.VersionedTextDocumentIdentifier(self.version, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(versioned, changes))
        return await self.diagnostics()

    async def actions(self, where, only=None):
        """Each action's title, with the text that it would leave."""
        params = types.CodeActionParams(self.document, where, types.CodeActionContext([], only))
        found = await self.client.text_document_code_action_async(params)
        return {action.title: self.applied(*action.edit.changes[self.document.uri]) for action in found}

    def applied(self, edit):
        lines = [line.encode("utf-16-le") for line in re.findall(r".*\n|.+", self.text)]
        start, end = (
            sum(map(len, lines[: p.line])) + 2 * p.character for p in (edit.range.start, edit.range.end)
        )
        whole = b"".join(lines)
        return (whole[:start] + edit.new_text.encode("utf-16-le") + whole[end:]).decode("utf-16-le")

    async def hover(self, position):
        found = await self.client.text_document_hover_async(types.HoverParams(self.document, position))
        return found and found.contents.value


@asynccontextmanager
async def session(folder, *flags):
    editor = Editor(folder)
    await editor.client.start_io(str(BIN / "owui-lsp"), *flags, cwd=folder, env=ENV)
    await editor.client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri())
    )
    editor.client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
        await editor.client.stop()


def in_editor(test):
    async def with_session(folder):
        async with session(folder) as editor:
            await test(editor, folder)

    return lambda tmp_path: asyncio.run(with_session(tmp_path))


@in_editor
async def test_ranges_count_utf16_units_and_fixes_keep_crlf(editor, folder):
    text = (
        tool('return "🌦" + str(time.sleep(1))', top="import time\n\f\n# end").replace("\n", "\r\n").rstrip()
    )
    (found,) = await editor.type(text)
    assert (found.code, found.severity) == ("OWU402", types.DiagnosticSeverity.Warning)
    assert found.range == types.Range(types.Position(6, 26), types.Position(6, 36))
    assert await editor.actions(found.range) == {
        "OWU402: Move the call off the event loop (unsafe: it lets calls interleave)": fixed(
            text, unsafe=True
        ),
        "OWU402: Suppress with # noqa": text + "  # noqa: OWU402",
    }
    assert "OWU402 blocking-call" in await editor.hover(found.range.start)


@in_editor
async def test_fix_all_applies_the_safe_fixes(editor, folder):
    found = await editor.type(sample("messy_tool"))
    actions = await editor.actions(found[0].range, ["source.fixAll"])
    assert actions == {"Apply all safe OWU fixes": fixed(sample("messy_tool"))}


@in_editor
async def test_hovering_a_tool_shows_the_models_view(editor, folder):
    assert await editor.type(SYNC.replace("def", "async def").replace("Run.", "Run ``` <b>.")) == []
    assert (
        await editor.hover(types.Position(1, 15))
        == "## What the model is sent\n\n````text\nrun()\n    Run ``` <b>.\n````"
    )
    assert await editor.hover(types.Position(3, 10)) is None


@in_editor
async def test_half_typed_and_ordinary_files(editor, folder):
    (found,) = await editor.type(SYNC + "    def next(self,\n")
    assert found.code == "OWU001" and await editor.actions(found.range) == {}
    assert await editor.hover(types.Position(1, 9)) is None
    assert await editor.type("def next(self,\n") == []
    assert await editor.type("") == []


@in_editor
async def test_a_changed_settings_file_takes_effect(editor, folder):
    async def after(settings):
        (folder / ".flake8").write_text(f"[flake8]\n{settings}\n")
        change = types.FileEvent((folder / ".flake8").as_uri(), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
        return [found.code for found in await editor.diagnostics()]

    assert len(await editor.type(SYNC)) == 1
    assert await after("per-file-ignores = ./a*.py:OWU401") == []
    assert await after("select = OWU499") == [] and "OWU499" in editor.messages[-1]
    assert await after("extend-select = OWU901") == ["OWU901", "OWU401"]


@in_editor
async def test_the_baseline_is_followed_as_it_changes(editor, folder):
    write(folder, {"a é.py": SYNC, ".flake8": "[flake8]\nowui-baseline = known.json\n"})
    assert await editor.type(SYNC) == await editor.type(SYNC) == []
    (message,) = editor.messages
    assert "cannot read the baseline" in message
    owui_check(folder, "--write-baseline=known.json")
    found = await editor.type(SYNC.replace("(self)", "(self, __user__)"))
    assert [finding.code for finding in found] == ["OWU501"]


@in_editor
async def test_a_release_is_read_from_its_folder(editor, folder):
    write(
        folder, {".flake8": "[flake8]\nowui-source = open_webui\n", "open_webui/models/users.py": "Other = 1"}
    )
    found = await editor.type(tool('return ""', top="from open_webui.models.users import Users"))
    assert [finding.code for finding in found] == ["OWU801"]


def test_a_path_in_a_flag_is_relative_to_where_the_server_started(tmp_path):
    async def codes():
        async with session(tmp_path, "--owui-baseline=known.json") as editor:
            editor.document = types.TextDocumentIdentifier((tmp_path / "sub/a.py").as_uri())
            return [finding.code for finding in await editor.type(SYNC.replace("(self)", "(self, __user__)"))]

    write(tmp_path, {"sub/a.py": SYNC})
    owui_check(tmp_path, "--write-baseline=known.json")
    assert asyncio.run(codes()) == ["OWU501"]


def test_a_suppression_is_never_read_by_the_server_or_the_model():
    text = (
        sample("messy_tool").replace("#!/usr/bin/env python\n'''", '"""').replace("requests\n'''", 'a b\n"""')
    )
    text = text.replace("# no I/O here", "# noqa: E501 (long)")
    for finding in lint(Source(text)):
        result = suppressed(Source(text), finding)
        left = without_suppressed(Source(result), lint(Source(result)))
        assert (finding.line, finding.code) not in [(other.line, other.code) for other in left]
        assert surface(result) == surface(text)
    assert "# noqa: E501, OWU401 (long)" in suppressed(
        Source(text), next(f for f in lint(Source(text)) if f.code == "OWU401")
    )


def test_a_clear_message_without_pygls():
    program = "import sys; sys.modules['pygls'] = None; from owui_lint.lsp import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 2 and "extra 'lsp'" in done.stderr


def documented(language, containing):
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs/editors.md").read_text(encoding="utf-8"), re.S
    )
    return next(block for block in blocks if containing in block)


def test_flake8_findings_reach_python_lsp_server(tmp_path):
    published = queue.Queue()
    document = {
        "uri": (tmp_path / "a.py").as_uri(),
        "languageId": "python",
        "version": 1,
        "text": SYNC.rstrip(),
    }
    with subprocess.Popen(
        [BIN / "pylsp"], cwd=tmp_path, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        client = Endpoint(
            {types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: published.put}, JsonRpcStreamWriter(server.stdin).write
        )
        threading.Thread(
            target=JsonRpcStreamReader(server.stdout).listen, args=[client.consume], daemon=True
        ).start()
        try:
            client.request("initialize", {"rootUri": tmp_path.as_uri(), "capabilities": {}}).result(60)
            client.notify(
                "workspace/didChangeConfiguration", {"settings": json.loads(documented("json", "pylsp"))}
            )
            client.notify("textDocument/didOpen", {"textDocument": document})
            found = published.get(timeout=60)["diagnostics"]
        finally:
            server.kill()
    ours = [(entry["code"], entry["range"]["start"]) for entry in found if entry["code"].startswith("OWU")]
    assert ours == [("OWU401", {"line": 1, "character": 8})]


def has_recent_neovim():
    probe = ["nvim", "--clean", "--headless", "+if !has('nvim-0.11') | cquit | endif", "+quit"]
    return shutil.which("nvim") and subprocess.run(probe, capture_output=True).returncode == 0


@pytest.mark.skipif(not has_recent_neovim(), reason="needs Neovim 0.11 or later")
def test_neovim_shows_a_finding_and_applies_its_fix(tmp_path):
    (tmp_path / "a.py").write_text(SYNC)
    (tmp_path / "init.lua").write_text(documented("lua", "owui-lsp"))
    (tmp_path / "drive.lua").write_text(
        code("""
            vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end)
            io.stdout:write(vim.diagnostic.get(0)[1].code)
            vim.api.nvim_win_set_cursor(0, {2, 9})
            vim.lsp.buf.code_action({apply = true, filter = function(action) return action.isPreferred end})
            vim.wait(30000, function() return #vim.diagnostic.get(0) == 0 end)
            vim.cmd("write")
        """)
    )
    command = [
        "nvim",
        "--headless",
        "-n",
        "-i",
        "NONE",
        "-u",
        "init.lua",
        "a.py",
        "+luafile drive.lua",
        "+qall!",
    ]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=ENV | {"XDG_STATE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.stdout == "OWU401"
    assert (tmp_path / "a.py").read_text() == fixed(SYNC)
