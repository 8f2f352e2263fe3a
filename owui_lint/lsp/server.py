"""The protocol's side: open documents, their settings, and when to publish."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from .. import __version__
from ..options import BadSettings
from ..settings import FILES, Settings, parse_arguments, settings_in
from . import features
from .buffers import Buffer


class Server(LanguageServer):
    def __init__(self, flags: Sequence[str]) -> None:
        # Whole texts: pygls applies partial changes by `splitlines`, which also splits at a form feed.
        super().__init__("owui-lsp", __version__, types.TextDocumentSyncKind.Full)
        self.flags = flags
        self._settings: dict[Path, tuple[object, Settings | None]] = {}
        self._said: set[str] = set()
        self._baseline_error = ""

    def settings_for(self, folder: Path) -> Settings | None:
        """Read again when a settings file above the document changes, whether or not the editor says so."""
        paths = [parent / name for parent in (folder, *folder.parents) for name in FILES]
        stamp = [
            (path, status.st_mtime_ns, status.st_size)
            for path in paths
            if os.path.isfile(path) and (status := path.stat())
        ]
        if folder not in self._settings or self._settings[folder][0] != stamp:
            try:
                settings = settings_in(folder, self.flags)
            except BadSettings as error:
                settings = None
                self._show(types.MessageType.Error, str(error))
            for notice in set(settings.notices() if settings else ()) - self._said:
                self._said.add(notice)
                self._show(types.MessageType.Warning, notice)
            self._settings[folder] = stamp, settings
        return self._settings[folder][1]

    def buffer(self, uri: str) -> Buffer | None:
        document = self.workspace.text_documents.get(uri) or self.workspace.get_text_document(uri)
        folder = Path(document.path).parent
        # A buffer that was never saved has no folder of its own.
        if not (uri.startswith("file:") and folder.is_dir()):
            folder = Path(self.workspace.root_path or os.getcwd())
        settings = self.settings_for(folder)
        if settings is None or not self._can_read_baseline(settings):
            return None
        return Buffer(document.path, document.source, settings, self.workspace.position_codec)

    def _can_read_baseline(self, settings: Settings) -> bool:
        """It changes apart from the settings. Its error is shown once, and not at each keystroke."""
        last_error, self._baseline_error = self._baseline_error, ""
        try:
            settings.baseline()
        except BadSettings as error:
            self._baseline_error = str(error)
        if self._baseline_error not in ("", last_error):
            self._show(types.MessageType.Error, self._baseline_error)
        return not self._baseline_error

    def _show(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"owui-lsp: {message}"))

    def publish(self, uri: str) -> None:
        buffer = self.buffer(uri)
        version = self.workspace.get_text_document(uri).version
        found = features.diagnostics(buffer) if buffer else []
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))


def _register(server: Server) -> None:
    @server.feature(types.INITIALIZED)
    def watch_settings(params: types.InitializedParams) -> None:
        workspace = server.client_capabilities.workspace
        if (
            workspace
            and workspace.did_change_watched_files
            and workspace.did_change_watched_files.dynamic_registration
        ):
            watchers = types.DidChangeWatchedFilesRegistrationOptions(
                [types.FileSystemWatcher(f"**/{name}") for name in (*FILES, "*baseline*")]
            )
            registration = types.Registration("settings", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.publish(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.publish(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.publish(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def settings_changed(params: types.DidChangeWatchedFilesParams) -> None:
        for document in list(server.workspace.text_documents.values()):
            server.publish(document.uri)

    @server.feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        types.CodeActionOptions([types.CodeActionKind.QuickFix, features.FIX_ALL]),
    )
    def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        buffer = server.buffer(params.text_document.uri)
        return list(features.code_actions(buffer, params)) if buffer else []

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        buffer = server.buffer(params.text_document.uri)
        return features.hover(buffer, params.position) if buffer else None


def _configure(parser: argparse.ArgumentParser) -> None:
    parser.prog, parser.usage = "owui-lsp", "%(prog)s [options]"
    parser.description = "A language server for Open WebUI extensions, on standard input and output."


def serve(argv: Sequence[str]) -> int:
    flags = [flag for flag in argv if flag != "--stdio"]  # Some editors always pass it.
    try:
        options = Settings(parse_arguments([*flags, "--isolated"], _configure)).options
    except BadSettings as error:
        print(f"owui-lsp: error: {error}", file=sys.stderr)
        return 2
    # The flags are read again in each document's folder, but their paths are relative to this one.
    paths = {"--owui-baseline": options.owui_baseline, "--owui-source": options.owui_source}
    flags += [f"{flag}={path}" for flag, path in paths.items() if path]
    server = Server(flags)
    _register(server)
    server.start_io()
    return 0
