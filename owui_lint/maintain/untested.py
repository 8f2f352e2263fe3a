"""List the findings and the withheld fixes that no test reached. Run it after `coverage run -m pytest`."""

import argparse
import ast
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from coverage import CoverageData

from ..python.scopes import last_name

PACKAGE = Path(__file__).parents[1]
# The calls that have to be reached, by the name that is called.
SITES = {"Hit": "finding", "Withheld": "guard", "withheld": "guard"}


def sites(path: Path) -> Iterator[ast.Call]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Call) and last_name(node) in SITES:
            yield node


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[PACKAGE], help="modules or folders")
    parser.add_argument("--data-file", type=Path, default=".coverage", help="what coverage wrote")
    options = parser.parse_args(arguments)
    for path in (options.data_file, *options.paths):
        if not path.exists():
            parser.error(f"{path} does not exist")
    data = CoverageData(options.data_file)
    data.read()
    modules = {file for path in options.paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    total = missed = 0
    for module in sorted(modules):
        executed = set(data.lines(str(module.resolve())) or ())
        for site in sorted(sites(module), key=lambda site: site.lineno):
            total += 1
            if site.lineno not in executed:
                missed += 1
                place = f"{os.path.relpath(module)}:{site.lineno}"
                print(f"{place}: no test reaches this {SITES[last_name(site)]}: {ast.unparse(site)[:80]}")
    print(f"{total - missed} of {total} findings and guards were reached")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
