"""Compare this checkout's findings and fixes on a folder of extensions with those of another revision."""

import argparse
import difflib
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..lint import printable

CHECKOUT = Path(__file__).parents[2]
RUN = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from owui_lint.commands.{} import main; "
    "sys.exit(main())"
)


class Seen(NamedTuple):
    code: str
    path: str
    line: int
    column: int
    message: str
    fix: str


def run(root: Path, command: str, folder: Path, *flags: str) -> bytes:
    """Run a command from the source under `root`, whatever is installed."""
    arguments = [
        sys.executable,
        "-c",
        RUN.format(command),
        str(root),
        "--isolated",
        "--extend-select=OWU9",
        *flags,
    ]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, check=False)
    if b"Traceback" in done.stderr or b"internal error" in done.stderr:
        sys.exit(done.stderr.decode(errors="replace"))
    return done.stdout


def findings(root: Path, folder: Path) -> set[Seen]:
    entries = json.loads(run(root, "check", folder, "--format=json"))
    return {Seen._make(entry[key] or "no" for key in Seen._fields) for entry in entries}


def fixed_texts(root: Path, folder: Path, *flags: str) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
        run(root, "fix", copy, *flags)
        return {path.relative_to(copy): path.read_text("utf-8", "replace") for path in copy.rglob("*.py")}


def show(mark: str, seen: Seen, folder: Path) -> None:
    line = (folder / seen.path).read_text(encoding="utf-8").split("\n")[seen.line - 1].strip()
    print(
        printable(
            f"{mark} {seen.path}:{seen.line}:{seen.column}: {seen.code} {seen.message} [{seen.fix} fix]"
        )
    )
    print(printable(f"      {line[:150]}"))


def compare(other: Path, folder: Path) -> bool:
    old, new = findings(other, folder), findings(CHECKOUT, folder)
    for seen in sorted(old ^ new):
        show("+" if seen in new else "-", seen, folder)
    changed_fixes = 0
    for flags in ((), ("--unsafe-fixes",)):
        before, after = fixed_texts(other, folder, *flags), fixed_texts(CHECKOUT, folder, *flags)
        for path in sorted(path for path in before if before[path] != after[path]):
            changed_fixes += 1
            label = " ".join([str(path), *flags])
            lines = difflib.unified_diff(
                before[path].split("\n"), after[path].split("\n"), label, label, lineterm=""
            )
            print("\n".join(map(printable, lines)))
    counts = [Counter(seen.code for seen in group) for group in (old - new, new - old)]
    for code in sorted(counts[0].keys() | counts[1].keys()):
        print(f"{code}: -{counts[0][code]} +{counts[1][code]}")
    print(f"{len(old)} findings before, {len(new)} now; {changed_fixes} fix results differ")
    return old != new or changed_fixes > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of extensions; it is not changed")
    parser.add_argument(
        "--against", default="HEAD", metavar="REVISION", help="a git revision (default: HEAD)"
    )
    parser.add_argument(
        "--sample", metavar="CODE", help="instead, print 20 random findings of one rule, to read"
    )
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if not folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    if arguments.sample:
        found = sorted(seen for seen in findings(CHECKOUT, folder) if seen.code == arguments.sample)
        for seen in sorted(random.sample(found, min(20, len(found)))):
            show(" ", seen, folder)
        return 0
    with tempfile.TemporaryDirectory() as other:
        archive = Path(other, "source.zip")
        if subprocess.call(
            ["git", "archive", f"--output={archive}", "--end-of-options", arguments.against, "owui_lint"],
            cwd=CHECKOUT,
        ):
            parser.error(f"git cannot read the revision {arguments.against}")
        shutil.unpack_archive(archive, other)
        return int(compare(Path(other), folder))


if __name__ == "__main__":
    sys.exit(main())
