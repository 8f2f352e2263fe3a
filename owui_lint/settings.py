"""The one adapter to flake8's settings and selection, so that every interface agrees with it."""

import argparse
import ast
import configparser
import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from flake8 import LOG, exceptions, utils
from flake8.main import options as flake8_options
from flake8.options import aggregator, config, manager
from flake8.style_guide import Decision, StyleGuideManager

from . import __version__
from .lint import Finding, is_default, lint, narrowed, tree_of
from .noqa import PYFLAKES_CODES, UNDEFINED_NAME_CODES, without_suppressed
from .options import (
    CODE_LISTS,
    OWN_SETTINGS,
    PREFIX,
    BadSettings,
    add_own_options,
    opted_in,
    resolve_names,
    target,
    version_notice,
)
from .python.source import Source
from .rules import RULES
from .rules.base import nearest

if TYPE_CHECKING:
    from .baseline.store import Baseline

FILES = ("setup.cfg", "tox.ini", ".flake8")

# flake8's options that the commands share, with help in this tool's terms.
_SHARED = {
    "--select": "report only these rules: codes, their prefixes, or names",
    "--extend-select": "report these too; the way to switch on OWU9xx rules",
    "--ignore": "do not report these rules: codes, their prefixes, or names",
    "--extend-ignore": "add to the codes that the settings ignore",
    "--per-file-ignores": "codes to ignore by file pattern, as in 'old/*.py:OWU401'",
    "--exclude": "file and folder patterns to skip inside folders",
    "--extend-exclude": "add to the patterns that the settings exclude",
    "--filename": "file patterns to check inside folders (default: *.py)",
    "--disable-noqa": "ignore '# noqa' comments",
    "--stdin-display-name": "the path under which standard input is reported",
    "--jobs": "how many processes to use on a long run (default: auto)",
}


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
    add_own_options(options)
    options.extend_default_select([PREFIX])
    try:
        chosen, _ = files.parse_known_args(argv)
        stored, folder = config.load_config(chosen.config, chosen.append_config, isolated=chosen.isolated)
        arguments = aggregator.aggregate_options(options, stored, folder, argv)
        resolve_names(arguments)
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
            raise BadSettings(f"unknown setting '{name}'; those of its kind are {', '.join(OWN_SETTINGS)}")
    lists = [getattr(arguments, setting) for setting in CODE_LISTS]
    for codes in (*lists, *(codes for _, codes in per_file)):
        _check_codes(codes or [])
    return arguments


def _check_codes(codes: list[str]) -> None:
    """Other plugins' codes are not ours to judge, but a near miss of our own prefix is a typing mistake."""
    # flake8 reads a comment in `select` as more codes, and lets them pass.
    has_comment = any(code.startswith("#") for code in codes)
    for code in codes:
        if code.upper().startswith((PREFIX, "OUW", "0WU")):
            if not any(known.startswith(code) for known in RULES):
                raise BadSettings(f"no rule has the code '{code}'; see 'owui-check --list-rules'")
        elif ("-" in code or "_" in code) and not has_comment:  # No plugin's code has one.
            meant = nearest(code, [rule.name for rule in RULES.values()])
            hint = f"did you mean '{meant}'?" if meant else "see 'owui-check --list-rules'"
            raise BadSettings(f"no rule has the name '{code}'; {hint}")


class Review(NamedTuple):
    findings: list[Finding]
    hidden: int = 0  # how many more there are without the baseline
    stale: int = 0  # how many of the extension's entries there match nothing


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

    def is_selected(self, path: str, code: str) -> bool:
        if not (is_default(code) or self.is_opted_in(code)):
            return False
        return self._guides.style_guide_for(path).should_report_error(code) is Decision.Selected

    def baseline(self) -> "Baseline | None":
        if not self.options.owui_baseline:
            return None
        from .baseline import store

        return store.load(self.options.owui_baseline)

    def unsuppressed(
        self, path: str, source: Source, tree: ast.Module | None = None, with_fixes: bool = True
    ) -> list[Finding] | None:
        """The selected rules' findings that have no `# noqa`. None if the file is not an extension."""
        found = lint(source, self.server, partial(self.is_selected, path), tree, with_fixes)
        return found and self._without_noqa(source, found)

    def _without_noqa(self, source: Source, findings: list[Finding]) -> list[Finding]:
        return findings if self.options.disable_noqa else without_suppressed(source, findings)

    def review(
        self,
        path: str,
        source: Source,
        export_id: str | None = None,
        tree: ast.Module | None = None,
        with_fixes: bool = True,
    ) -> Review | None:
        """What every interface reports: the unsuppressed findings that the baseline does not hold."""
        baseline = self.baseline()
        entries = baseline.entries(baseline.name_of(path, export_id)) if baseline else []
        if entries:
            tree = tree or tree_of(source)
        found = self.unsuppressed(path, source, tree, with_fixes)
        if found is None:
            return None
        if not entries:
            return Review(found)
        from .baseline.matching import compare

        new, unmatched = compare(source, tree, found, entries)
        # A finding may have moved to a later place that has a comment of its own.
        new = new and self._without_noqa(source, new)
        # A rule that did not run says nothing about its entries.
        stale = [e for e in unmatched if tree and (e.code not in RULES or self.is_selected(path, e.code))]
        return Review(new, len(found) - len(new), len(stale))

    def without_pyflakes_twins(self, path: str, tree: ast.Module, findings: list[Finding]) -> list[Finding]:
        """Under flake8, an undefined name is left to pyflakes wherever that will report it."""
        if not any(finding.code in UNDEFINED_NAME_CODES for finding in findings):
            return findings
        from flake8.plugins.pyflakes import FlakesChecker

        guide = self._guides.style_guide_for(path)
        codes = tuple(code for code in PYFLAKES_CODES if guide.should_report_error(code) is Decision.Selected)
        lines = {line for line, _, text, _ in FlakesChecker(tree, path).run() if text.startswith(codes)}
        return narrowed(
            findings, lambda place: place.code not in UNDEFINED_NAME_CODES or place.line not in lines
        )

    def findings(self, path: str, source: Source, export_id: str | None = None) -> list[Finding] | None:
        review = self.review(path, source, export_id)
        return review and review.findings


def settings_in(folder: Path, argv: Sequence[str]) -> Settings:
    """The settings of a folder, as if flake8 ran where their file is. Paths in them are relative to it."""
    home = Path.cwd()  # A file that a flag names is relative to where the program started.
    if not any(flag.startswith(("--config", "--append-config")) for flag in argv):
        home = folder
        with contextlib.chdir(folder), contextlib.suppress(configparser.Error):
            home = Path(config.load_config(None, [], isolated="--isolated" in argv)[1])
    with contextlib.chdir(home):
        return Settings(parse_arguments(argv))
