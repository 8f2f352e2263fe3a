"""The settings that this project adds to flake8's. Every flake8 run imports this, so it stays light."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any

from .server import versions

PREFIX = "OWU"
OWN_SETTINGS = ("owui-version", "owui-source", "owui-baseline")
CODE_LISTS = ("select", "extend_select", "ignore", "extend_ignore")

# In `per-file-ignores`, a word before a colon is a file pattern.
_NAME = r"(?<![^\s:,])[a-z][a-z0-9-]*(?![^\s,]|\s*:)"


class BadSettings(Exception):
    """The message says what to change, in one line."""


def release_number(text: str) -> versions.Version:
    version = versions.parse(text)
    if version is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a release number such as 0.9.2")
    return version


def add_own_options(manager: Any) -> None:
    """`manager` is flake8's, and already has flake8's own options."""
    newest = versions.show(versions.NEWEST)
    manager.add_option(
        "--owui-version",
        metavar="X.Y.Z",
        action=_Target,
        parse_from_config=True,
        help=f"the Open WebUI release to check against (default: {newest}, the newest known)",
    )
    manager.add_option(
        "--owui-source",
        metavar="PATH",
        action=_Target,
        parse_from_config=True,
        help="check against the release in this wheel or 'open_webui' folder, in place of --owui-version",
    )
    manager.add_option(
        "--owui-baseline",
        metavar="FILE",
        type=_absolute,
        parse_from_config=True,
        help="hide the findings that 'owui-check --write-baseline' recorded in this file",
    )
    # flake8 would leave a bare file name relative to the working folder, and would refuse a rule's name here.
    for setting in ("owui_source", "owui_baseline"):
        _convert_stored(manager, setting, _absolute)
    for setting in ("ignore", "extend_ignore"):
        _convert_stored(manager, setting, lambda text, folder: _with_codes(text))


class _Target(argparse.Action):
    """Two flags name the target, and either replaces what a settings file says under the other."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(options, "owui_target_flag", self.dest) != self.dest:
            raise argparse.ArgumentError(self, "give only one of --owui-version and --owui-source")
        options.owui_target_flag = self.dest
        options.owui_version = value if self.dest == "owui_version" else None
        options.owui_source = _absolute(value) if self.dest == "owui_source" else None


def _absolute(path: str, folder: str = "") -> str:
    """An empty value switches the setting off."""
    return path and os.path.abspath(os.path.join(folder, os.path.expanduser(path)))


def _convert_stored(manager: Any, setting: str, convert: Callable[[str, str], str]) -> None:
    """Pass a setting's text, with the folder of its file, through `convert` before flake8 reads it."""
    option = manager.config_options_dict[setting]
    normalize = option.normalize
    option.normalize = lambda text, folder: normalize(convert(text, folder), folder)


def _with_codes(text: str) -> str:
    def code(name: re.Match[str]) -> str:
        from .lint import code_for

        return code_for(name[0])

    return re.sub(_NAME, code, text)


def resolve_names(options: argparse.Namespace) -> None:
    """Put each rule's code in place of its name."""
    for setting in CODE_LISTS:
        if words := getattr(options, setting):
            setattr(options, setting, [_with_codes(word) for word in words])
    if isinstance(options.per_file_ignores, str):
        options.per_file_ignores = _with_codes(options.per_file_ignores)


def _asked_version(options: argparse.Namespace) -> versions.Version:
    try:
        return versions.NEWEST if options.owui_version is None else release_number(options.owui_version)
    except argparse.ArgumentTypeError as error:
        raise BadSettings(f"owui-version: {error}") from None


def target(options: argparse.Namespace) -> versions.Version:
    if not options.owui_source:
        return min(_asked_version(options), versions.NEWEST)
    if options.owui_version:
        raise BadSettings("the settings have both owui-version and owui-source; keep one")
    from .server import source

    try:
        return source.load(options.owui_source)
    except source.NotARelease as error:
        raise BadSettings(f"owui-source: {error}") from None


def version_notice(options: argparse.Namespace) -> str:
    asked = _asked_version(options)
    if asked > versions.NEWEST:
        return (
            f"Open WebUI {versions.show(asked)} is newer than this linter knows; checking against "
            f"{versions.show(versions.NEWEST)} (owui-source reads a newer release from its wheel)"
        )
    return unknown_api_notice(asked)


def unknown_api_notice(version: versions.Version) -> str:
    oldest = versions.RELEASES[0]
    if version >= oldest:
        return ""
    return (
        f"the API of Open WebUI {versions.show(version)} is not known; "
        f"uses of it are checked from {versions.show(oldest)} on"
    )


def opted_in(options: argparse.Namespace, code: str) -> bool:
    """Whether an opt-in rule is named. flake8 alone would switch it on for `--select OWU`."""
    named = (*(options.select or ()), *(options.extend_select or ()))
    return any(len(prefix) > len(PREFIX) and code.startswith(prefix) for prefix in named)
