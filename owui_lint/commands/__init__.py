"""`owui-check` and `owui-fix`."""

import gc

INTERRUPTED = 130


def _start(command: str) -> int:
    """A file's tree is freed as soon as it is checked, so the collector would only re-scan live objects."""
    gc.set_threshold(2_000_000)
    # Importing is most of a short run, so Ctrl-C often falls inside it.
    try:
        from importlib import import_module

        status: int = import_module(f".{command}", __name__).main()
    except KeyboardInterrupt:
        return INTERRUPTED
    except RuntimeError as error:
        # Python 3.11 wraps what is raised while a class is being built.
        if isinstance(error.__cause__, KeyboardInterrupt):
            return INTERRUPTED
        raise
    gc.freeze()
    return status


def start_check() -> int:
    return _start("check")


def start_fix() -> int:
    return _start("fix")
