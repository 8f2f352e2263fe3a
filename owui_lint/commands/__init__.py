"""`owui-check` and `owui-fix`."""

import gc
import os
import signal
from importlib import import_module

INTERRUPTED = 130


def _start(command: str) -> int:
    """A file's tree is freed as soon as it is checked, so the collector would only re-scan live objects."""
    gc.set_threshold(2_000_000)
    # Importing is most of a short run. It has nothing to clean up, and may swallow or wrap an exception.
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    if on_ctrl_c is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, frame: os._exit(INTERRUPTED))
    module = import_module(f".{command}", __name__)
    try:
        signal.signal(signal.SIGINT, on_ctrl_c)
        status: int = module.main()
    except KeyboardInterrupt:
        return INTERRUPTED
    gc.freeze()
    return status


def start_check() -> int:
    return _start("check")


def start_fix() -> int:
    return _start("fix")
