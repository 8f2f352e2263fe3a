"""`# noqa` comments, read by flake8's own code."""

import argparse
import tokenize
from typing import Any

from flake8 import defaults
from flake8.violation import Violation

from .lint import Finding
from .python.source import Source


def without_suppressed(source: Source, findings: list[Finding]) -> list[Finding]:
    if not findings or not (
        defaults.NOQA_INLINE_REGEXP.search(source.text) or "flake8" in source.text.lower()
    ):
        return findings
    comments = [line for line in source.lines if "noqa" in line.lower()]
    if any(map(defaults.NOQA_FILE.match, comments)):
        return []
    # Finding a line's comment takes the tokenizer, which is slow. Most comments are for other tools.
    if not any(
        _suppresses(line, code) for code in {finding.code for finding in findings} for line in comments
    ):
        return findings
    processor = _processor(source)
    return [
        f
        for f in findings
        if not _suppresses(processor.noqa_line_for(f.line) or source.lines[f.line - 1], f.code)
    ]


def _suppresses(text: str, code: str) -> bool:
    return Violation(code, "", 1, 1, "", text).is_inline_ignored(disable_noqa=False)


def _processor(source: Source) -> Any:
    from flake8.processor import FileProcessor

    unused = ("hang_closing", "indent_size", "max_line_length", "max_doc_length", "verbose")
    return FileProcessor(
        "", argparse.Namespace(**dict.fromkeys(unused)), [f"{line}\n" for line in source.lines]
    )


def noqa_place(source: Source, line: int) -> tuple[int, bool] | None:
    """The offset at which to suppress a line's finding, and whether a list of codes ends there.

    A string or a backslash joins several lines, and then the comment belongs on the last.
    """
    processor = _processor(source)
    joined = processor.noqa_line_for(line)
    if joined is None:
        return None
    ends = [token for token in processor.file_tokens if token.type in (tokenize.NL, tokenize.NEWLINE)]
    last = next(token.start[0] for token in ends if token.start[0] >= line)
    end = source.line_span(last).end
    existing = defaults.NOQA_INLINE_REGEXP.search(joined)
    if not existing:
        return end, False
    # flake8 reads only the first such comment. One inside a string cannot be added to.
    comments = [t for t in processor.file_tokens if t.type == tokenize.COMMENT and t.start[0] == last]
    start = end + 1 - len(joined)
    if not existing["codes"] or not comments or start + existing.start() < end - len(comments[0].string):
        return None
    return start + existing.start("codes") + len(existing["codes"].rstrip(", \t\n")), True
