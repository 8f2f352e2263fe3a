"""The one adapter to flake8's settings and selection, so that every interface agrees with it."""

import argparse
import configparser
import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from flake8 import LOG, exceptions, utils
from flake8.main import options as flake8_options
from flake8.options import aggregator, config, manager
from flake8.style_guide import Decision, StyleGuideManager

from . import __version__
from .lint import Finding, is_default, lint
from .noqa import without_suppressed
from .options import PREFIX, add_version_option, opted_in, target, version_notice
from .python.source import Source
from .rules import RULES

FILES = ("setup.cfg", "tox.ini", ".flake8")

# flake8's options that the commands share, with help in this tool's terms.
_SHARED = {
    "--select": "report only the codes that start with one of these",
    "--extend-select": "report these too; the way to switch on OWU9xx rules",
    "--ignore": "do not report the codes that start with one of these",
    "--extend-ignore": "add to the codes that the settings ignore",
    "--per-file-ignores": "codes to ignore by file pattern, as in 'old/*.py:OWU401'",
    "--exclude": "file and folder patterns to skip inside folders",
    "--extend-exclude": "add to the patterns that the settings exclude",
    "--filename": "file patterns to check inside folders (default: *.py)",
    "--disable-noqa": "ignore '# noqa' comments",
    "--stdin-display-name": "the path under which standard input is reported",
    "--jobs": "how many processes to use on a long run (default: auto)",
}


class BadSettings(Exception):
    pass


class _SharedOptions:
    """Takes flake8's own option definitions, and passes on those that apply here."""

    formatter_names: Sequence[str] = ()

    def __init__(self, options: manager.OptionManager) -> None:
        self._options = options

    def add_option(self, *flags: str, **details: Any) -> None:
        if flags[-1] in _SHARED:
            self._options.add_option(*flags, **details | {"help": _SHARED[flags[-1]]})


def parse_arguments(
    argv: Sequence[str], configure: Callable[[argparse.ArgumentParser], None] = lambda parser: None
) -> argparse.Namespace:
    """Read the settings that apply in the current folder, then the flags."""
    files = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    files.add_argument("--config", metavar="FILE", help="read the [flake8] section of this file only")
    files.add_argument(
        "--append-config", metavar="FILE", action="append", default=[], help="read this file too"
    )
    files.add_argument("--isolated", action="store_true", help="ignore all settings files")
    options = manager.OptionManager(
        version=__version__, plugin_versions="flake8-owui", parents=[files], formatter_names=[]
    )
    options.parser.epilog = None
    configure(options.parser)
    shared: Any = _SharedOptions(options)
    flake8_options.register_default_options(shared)
    add_version_option(options)
    options.extend_default_select([PREFIX])
    try:
        chosen, _ = files.parse_known_args(argv)
        stored, folder = config.load_config(chosen.config, chosen.append_config, isolated=chosen.isolated)
        arguments = aggregator.aggregate_options(options, stored, folder, argv)
        per_file = utils.parse_files_to_codes_mapping(arguments.per_file_ignores)
    except (
        exceptions.Flake8Exception,
        configparser.Error,
        argparse.ArgumentError,
        ValueError,
        OSError,
    ) as error:
        raise BadSettings(" ".join(str(error).split())) from None
    for name in stored.options("flake8") if stored.has_section("flake8") else ():
        if name.startswith("owui") and name not in options.config_options_dict:
            raise BadSettings(f"unknown setting '{name}'; the only one of its kind is 'owui-version'")
    lists = (arguments.select, arguments.extend_select, arguments.ignore, arguments.extend_ignore)
    _check_codes([code for codes in (*lists, *(codes for _, codes in per_file)) for code in codes or ()])
    return arguments


def _check_codes(codes: list[str]) -> None:
    """Other plugins' codes are not ours to judge, but a near miss of our own prefix is a typing mistake."""
    for code in codes:
        is_meant = code.upper().startswith((PREFIX, "OUW", "0WU")) or code in {
            rule.name for rule in RULES.values()
        }
        if is_meant and not any(known.startswith(code) for known in RULES):
            raise BadSettings(f"no rule has the code '{code}'; see 'owui-check --list-rules'")


class Settings:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.server = target(options)
        no_formatter: Any = None
        self._guides = StyleGuideManager(options, no_formatter)

    def __reduce__(self) -> tuple[type["Settings"], tuple[argparse.Namespace]]:
        return Settings, (self.options,)

    def is_opted_in(self, code: str) -> bool:
        return opted_in(self.options, code)

    def notices(self) -> list[str]:
        """What a user should know before trusting a clean run."""
        decider = self._guides.decider
        codes = [code for code, rule in RULES.items() if not rule.is_opt_in or self.is_opted_in(code)]
        is_idle = not any(decider.decision_for(code) is Decision.Selected for code in codes)
        found = [
            "the settings select no OWU rule, so nothing is checked" if is_idle else "",
            version_notice(self.options),
        ]
        return list(filter(None, found))

    def is_excluded(self, path: str) -> bool:
        patterns = [*self.options.exclude, *self.options.extend_exclude]
        return utils.matches_filename(path, patterns, "%(path)s %(whether)s", LOG)

    def is_python(self, path: str) -> bool:
        return utils.fnmatch(path, self.options.filename)

    def findings(self, path: str, source: Source) -> list[Finding] | None:
        """What flake8 would report. None if the file is not an extension."""
        guide = self._guides.style_guide_for(path)

        def is_selected(code: str) -> bool:
            is_allowed = is_default(code) or self.is_opted_in(code)
            return is_allowed and guide.should_report_error(code) is Decision.Selected

        found = lint(source, self.server, is_selected)
        return found if not found or self.options.disable_noqa else without_suppressed(source, found)


def settings_in(folder: Path, argv: Sequence[str]) -> Settings:
    """The settings of a folder, as if flake8 ran where their file is. Paths in them are relative to it."""
    home = Path.cwd()  # A file that a flag names is relative to where the program started.
    if not any(flag.startswith(("--config", "--append-config")) for flag in argv):
        home = folder
        with contextlib.chdir(folder), contextlib.suppress(configparser.Error):
            home = Path(config.load_config(None, [], isolated="--isolated" in argv)[1])
    with contextlib.chdir(home):
        return Settings(parse_arguments(argv))
