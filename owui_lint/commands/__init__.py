"""`owui-check` and `owui-fix`."""

import gc
from importlib import import_module


def _start(command: str) -> int:
    """A file's tree is freed as soon as it is checked, so the collector would only re-scan live objects."""
    gc.set_threshold(2_000_000)
    status: int = import_module(f".{command}", __name__).main()
    gc.freeze()
    return status


def start_check() -> int:
    return _start("check")


def start_fix() -> int:
    return _start("fix")
