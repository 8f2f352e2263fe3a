"""`owui-lsp`: the same findings, settings and fixes over the Language Server Protocol."""

import sys
from importlib.util import find_spec


def main() -> int:
    if find_spec("pygls") is None:
        print("owui-lsp: pygls is missing; install flake8-owui with its extra 'lsp'", file=sys.stderr)
        return 2
    if sys.stdin is None or sys.stdout is None:
        print("owui-lsp: error: standard input or output is closed", file=sys.stderr)
        return 2
    try:
        from .server import serve

        return serve(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
