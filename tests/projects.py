"""A folder of files, and the commands run on it inside the test's own process."""

import contextlib
import io
import json
import subprocess

from owui_lint.commands import check, fix


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def export(**contents):
    """The text of an export, from each extension's code or from its other keys."""
    entries = [
        {"id": name} | (entry if isinstance(entry, dict) else {"content": entry})
        for name, entry in contents.items()
    ]
    return json.dumps(entries)


def _call(main, folder, arguments):
    output, errors = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        try:
            status = main([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
    assert "internal error" not in errors.getvalue(), errors.getvalue()
    return subprocess.CompletedProcess(
        arguments, status, output.buffer.getvalue().decode(), errors.getvalue()
    )


def owui_check(folder, *arguments):
    return _call(check.main, folder, arguments)


def owui_fix(folder, *arguments):
    return _call(fix.main, folder, arguments)


def reported(folder, *arguments):
    """The code and line of each finding."""
    done = owui_check(folder, "--format=json", *arguments)
    assert done.returncode != 2, done.stderr
    return [(entry["code"], entry["line"]) for entry in json.loads(done.stdout)]
