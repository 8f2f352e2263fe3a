"""What pip makes of a `requirements` line, on a server that has packages of its own."""

import re
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from ...server import frontmatter, packages
from ...server.packages import Installed, Origin
from ...server.versions import Version
from ..base import Extension, cached
from .header import Line, visible_header

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

SERVER_ITSELF = "open-webui"

_PLACEHOLDERS = ("none", "null", "n/a", "na", "nothing", "-")

# Standard modules whose name on PyPI is a backport or a package in its own right.
_ALSO_ON_PYPI = ("argparse", "configparser", "contextvars", "dataclasses", "ipaddress", "datetime")

# Modules of the server's whose name on PyPI leads to the same package, or to another that works.
_ALSO_PACKAGES = ("bs4", "bson", "dotenv", "firecrawl", "fpdf", "hnswlib", "multipart", "psycopg2", "py")

# Modules that are often written in place of their package, and that no release of the server has.
_OTHER_PACKAGES = {"fitz": "pymupdf", "skimage": "scikit-image", "serial": "pyserial"}

_BARE_NAME = r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*"
_LOCATION = r"--?[a-z]|[a-z+]+://|\.{0,2}/|.*\.(?:whl|tar\.gz|zip)\Z"
_COMMA_OUTSIDE_BRACKETS = r"[,，](?![^\[\]]*\])"
_WITH_EXTRAS = r"([\w.-]+)\[([\w, -]+)\](.*)"
_PROSE = r"(?i)\b(pip|install|and|or|no|none|not|optional|for)\b(?![-_])|\s[0-9v][0-9.]"
_UPPER_BOUNDS = ("<", "<=", "==", "===", "~=")


class Effect(Enum):
    """What one argument makes pip do."""

    REJECTED = auto()
    NEEDLESS = auto()  # a standard module or a placeholder
    MISNAMED = auto()  # a module, whose package has another name
    REPLACES = auto()  # one of the server's packages
    MAY_REPLACE = auto()  # depending on how and when the server was installed
    INSTALLS = auto()  # or may install
    NOTHING = auto()


class Requirement(NamedTuple):
    text: str
    name: str = ""  # as written; empty for a URL, a path or an option
    is_valid: bool = True
    is_pinned: bool = True
    bounds: "SpecifierSet | None" = None
    has_extras: bool = False
    has_marker: bool = False
    has_url: bool = False

    @property
    def distribution(self) -> str:
        return packages.normalised(self.name)

    @property
    def is_needless(self) -> bool:
        is_backport = self.name in _ALSO_ON_PYPI and self.is_pinned
        return (packages.is_standard(self.name) and not is_backport) or self.text.lower() in _PLACEHOLDERS

    def admits(self, version: str) -> bool:
        return not self.has_url and (not self.bounds or self.bounds.contains(version, prereleases=True))

    def meant_distribution(self, server: Version) -> str | None:
        """The package of the module that this names, if the name is a module's and no package's."""
        name = self.distribution
        if self.has_url or name in _ALSO_PACKAGES or name in packages.table().distributions:
            return None
        holders = packages.holders_of_module(self.name)
        return next((one for one in holders if packages.installed(one, server)), _OTHER_PACKAGES.get(name))

    def under_package_name(self, server: Version) -> str:
        """Its text, with a module's name replaced by that of its package."""
        distribution = self.meant_distribution(server)
        return distribution + self.text.removeprefix(self.name) if distribution else self.text

    def effect(self, server: Version) -> Effect:
        if self.is_needless:
            return Effect.NEEDLESS
        if not self.is_valid:
            return Effect.REJECTED
        if self.meant_distribution(server):
            return Effect.MISNAMED
        if self.distribution == SERVER_ITSELF:
            return Effect.REPLACES
        present = packages.installed(self.distribution, server)
        return self._effect_on(present) if present else Effect.INSTALLS

    def harmless_form(self, server: Version) -> str:
        """How to ask for it without harm to the server; "" if it should not be asked for."""
        if self.is_needless or self.distribution == SERVER_ITSELF:
            return ""
        return self.name if self.effect(server) is Effect.REPLACES else self.under_package_name(server)

    def _effect_on(self, present: Installed) -> Effect:
        is_exact = present.origin is Origin.PINNED
        if not self.admits(present.version):
            # A package without a pin may be newer on a server that was installed later, but not older.
            is_sure = is_exact or (present.origin is Origin.RESOLVED and self._is_below(present.version))
            return Effect.REPLACES if is_sure and not self.has_marker else Effect.MAY_REPLACE
        has_ceiling = any(bound.operator in (*_UPPER_BOUNDS, "!=") for bound in self.bounds or ())
        if present.origin is Origin.IMAGE or self.has_extras or (has_ceiling and not is_exact):
            return Effect.INSTALLS
        return Effect.NOTHING

    def _is_below(self, version: str) -> bool:
        """Whether everything that this admits is older than a version."""
        from packaging.specifiers import Specifier

        return any(
            Specifier(f">={bound.version.removesuffix('.*')}").contains(version, prereleases=True)
            and not bound.contains(version, prereleases=True)
            for bound in self.bounds or ()
            if bound.operator in _UPPER_BOUNDS and bound.operator != "===" and "+" not in bound.version
        )


def read_requirement(text: str) -> Requirement:
    if re.match(_LOCATION, text):
        return Requirement(text)
    if re.fullmatch(_BARE_NAME, text):
        return Requirement(text, text, is_pinned=False)
    # The import takes longer than checking a file, so it waits until a line needs it.
    from packaging import requirements

    try:
        parsed = requirements.Requirement(text)
    except (requirements.InvalidRequirement, RecursionError):
        return Requirement(text, is_valid=False)
    return Requirement(
        text,
        parsed.name,
        is_pinned=bool(parsed.specifier or parsed.url),
        bounds=parsed.specifier,
        has_extras=bool(parsed.extras),
        has_marker=bool(parsed.marker),
        has_url=bool(parsed.url),
    )


def read_requirements(value: str) -> list[Requirement]:
    return [read_requirement(text) for text in frontmatter.pip_arguments(value)]


class RequirementsLine(NamedTuple):
    line: Line
    pieces: list[Requirement]

    @property
    def texts(self) -> list[str]:
        return [piece.text for piece in self.pieces]


@cached
def requirements_line(ext: Extension) -> RequirementsLine | None:
    """The entry that the server hands to pip, piece by piece."""
    header = visible_header(ext)
    line = header.line(frontmatter.REQUIREMENTS) if header else None
    return RequirementsLine(line, read_requirements(line.value)) if line else None


def pieces_with_effect(ext: Extension, effect: Effect) -> RequirementsLine | None:
    """That entry, cut down to the pieces that have one effect on the target. None if there are none."""
    listed = requirements_line(ext)
    pieces = [piece for piece in listed.pieces if piece.effect(ext.server) is effect] if listed else []
    return RequirementsLine(listed.line, pieces) if listed and pieces else None


def meant_requirements(text: str) -> list[Requirement] | None:
    """The list as its author meant it, with one pip argument to a piece. None if its meaning is unclear."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1]
    arguments: list[str] = []
    for written in re.split(_COMMA_OUTSIDE_BRACKETS, text):
        piece = written.strip().strip("\"'")
        if arguments and piece.startswith(tuple("<>!~=")):
            arguments.append(read_requirement(arguments[-1]).name + piece)
        elif extras := re.fullmatch(_WITH_EXTRAS, piece):
            arguments += [f"{extras[1]}[{extra.strip()}]{extras[3]}" for extra in extras[2].split(",")]
        elif read_requirement(piece).is_valid:
            arguments.append(piece)
        elif re.search(_PROSE, piece):
            return None
        else:
            arguments += piece.split()
    pieces = [read_requirement(argument) for argument in dict.fromkeys(arguments)]
    return pieces if all(piece.is_valid or piece.is_needless for piece in pieces) else None
