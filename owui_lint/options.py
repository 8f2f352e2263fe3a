"""The settings that this project adds to flake8's."""

import argparse
from typing import Any

from .server import versions

PREFIX = "OWU"


def _version(text: str) -> versions.Version:
    version = versions.parse(text)
    if version is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a release number such as 0.9.2")
    return version


def add_version_option(options: Any) -> None:
    options.add_option(
        "--owui-version",
        metavar="X.Y.Z",
        type=_version,
        default=versions.show(versions.NEWEST),
        parse_from_config=True,
        help=(
            f"the Open WebUI release to check against (default: {versions.show(versions.NEWEST)}, "
            "the newest known)"
        ),
    )


def target(options: argparse.Namespace) -> versions.Version:
    version: versions.Version = options.owui_version
    return min(version, versions.NEWEST)


def version_notice(options: argparse.Namespace) -> str:
    asked, oldest = versions.show(options.owui_version), versions.RELEASES[0]
    if options.owui_version > versions.NEWEST:
        return (
            f"Open WebUI {asked} is newer than this linter knows; "
            f"checking against {versions.show(versions.NEWEST)}"
        )
    if options.owui_version < oldest:
        return (
            f"the API of Open WebUI {asked} is not known; "
            f"uses of it are checked from {versions.show(oldest)} on"
        )
    return ""


def opted_in(options: argparse.Namespace, code: str) -> bool:
    """Whether an opt-in rule is named. flake8 alone would switch it on for `--select OWU`."""
    named = (*(options.select or ()), *(options.extend_select or ()))
    return any(len(prefix) > len(PREFIX) and code.startswith(prefix) for prefix in named)
