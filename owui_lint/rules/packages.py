"""OWU107 to OWU109: what the file needs, against the packages that the server has."""

from ..extension.base import Extension
from ..extension.loading.missing_imports import MissingImport, missing_imports
from ..extension.loading.requirements import (
    SERVER_ITSELF,
    Effect,
    Requirement,
    pieces_with_effect,
    requirements_line,
)
from ..findings import Hit, Outcome
from ..plans import header as plans
from ..server import packages, versions
from .base import ERROR, WARNING, Hits, listed, outcome_of_error, quoted, rule


@rule("OWU107", ERROR)
def missing_package(ext: Extension) -> Hits:
    '''The file imports a module that the server does not have and the header does not ask for.

    A server has its own dependencies, theirs, and in the Docker image a few more. Which ones changes from
    release to release: 0.11.4 dropped langchain, google-genai and fpdf2. Anything else has to be listed under
    `requirements`. A function whose import fails after an upgrade is switched off, and chats go on without
    it.

    The rule is silent where the import is guarded, where a listed requirement may provide the module, and
    where the file runs pip or changes `sys.path`. It cannot know what an admin has installed by hand. An
    `except Exception` around a function's work is no guard if it only returns the error or raises again.

    Fix: adds a package that other releases have to `requirements`, up to the last version that one of them
    had. Unsafe, since the server will install it, and pip may change the indirect dependencies that it
    shares with the server. No fix for any other package, or if that version does not hold the imported
    module.

    Example:
        """
        title: Reports
    +   requirements: fpdf2<=2.8.7
        """
        from fpdf import FPDF

        class Tools:
            async def page_width(self) -> str:
                """Tell how wide a page is."""
                return f"{FPDF().w} mm"
    '''
    for missing in missing_imports(ext):
        statement = missing.imported.statement
        problem = (
            f"{versions.show(ext.server)} has no module {quoted(missing.module)}{_history(ext, missing)}"
        )
        outcome = outcome_of_error(ext, statement)
        fix = plans.require_package(ext, missing)
        yield Hit(
            missing.imported.alias, problem, outcome, _remedy(ext, missing), fix, once_for=missing.module
        )


def _history(ext: Extension, missing: MissingImport) -> str:
    release = packages.turning_point(missing.distribution, ext.server)
    if not release:
        return " and the header does not ask for it"
    change = "dropped" if release <= ext.server else "brings"
    return f" ({versions.show(release)} {change} {missing.distribution})"


def _remedy(ext: Extension, missing: MissingImport) -> str:
    if missing.distribution and not missing.requirement:
        module = quoted(missing.imported.module)
        return f"{missing.distribution} has since lost {module} too: import it from where it has moved"
    package = missing.requirement or "NAME"
    if requirements_line(ext):
        addition = f"add '{package}' to the header's requirements"
    else:
        addition = f"add 'requirements: {package}' to the header"
    if missing.requirement:
        return addition
    return (
        f"{addition}, where NAME is what you pip install for it; if the module is your own, copy its code in"
    )


@rule("OWU108", WARNING)
def server_package_replaced(ext: Extension) -> Hits:
    '''A requirement rules out the version of a package that the server itself uses.

    pip installs requirements into the environment of the running server, and replaces what is there. The
    server and every other extension then get that version: at once for modules that are not loaded yet, and
    for the rest at the next start, which may fail.

    Example:
        """
        title: Version
    -   requirements: pydantic<2
    +   requirements: pydantic>=2
        """
        import pydantic

        class Tools:
            async def version(self) -> str:
                """Name pydantic's version."""
                return pydantic.VERSION
    '''
    if replacing := pieces_with_effect(ext, Effect.REPLACES):
        own = ", ".join(dict.fromkeys(_own_package(ext, piece) for piece in replacing.pieces))
        yield Hit(
            replacing.line.span,
            f"{listed(replacing.texts)} makes pip replace the server's own {own}",
            Outcome.SERVER_HARMED,
            "remove it from the requirements, and write for the version that the server has",
        )


def _own_package(ext: Extension, piece: Requirement) -> str:
    present = packages.installed(piece.distribution, ext.server)
    return f"{piece.distribution} {present.version}" if present else f"{SERVER_ITSELF} and its dependencies"


@rule("OWU109", ERROR)
def module_as_requirement(ext: Extension) -> Hits:
    '''A requirement is the name of a module, and not of the package that holds it.

    pip looks the name up on PyPI. `yaml`, `PIL` and `cv2` cannot be installed, so the save fails. `jwt`,
    `docx` and `fitz` are unrelated or abandoned packages, whose files can hide the ones that were meant.

    Fix: writes the package's name. Safe on the same terms as for OWU101.

    Example:
        """
        title: Settings
    -   requirements: yaml
    +   requirements: pyyaml
        """
        import yaml

        class Tools:
            async def sample(self) -> str:
                """Show sample settings."""
                return yaml.safe_dump({"zone": "UTC"})
    '''
    if misnamed := pieces_with_effect(ext, Effect.MISNAMED):
        meant = [piece.meant_distribution(ext.server) or "" for piece in misnamed.pieces]
        yield Hit(
            misnamed.line.span,
            f"pip is asked for {listed(misnamed.texts)}, which is a module's name and not its package's",
            Outcome.SAVE_MAY_FAIL,
            f"write {listed(meant)} instead",
            plans.mend_requirements_line(ext, misnamed.line),
            effect="it fails the save or installs another package",
        )
