"""`# noqa` comments: all that flake8's own code suppresses, and what rule names and brackets add to that."""

import argparse
from typing import Any

from flake8 import defaults
from flake8.violation import Violation

from .extension.directives import mentions, words_of
from .lint import UNUSED_NOQA, Finding, code_for
from .python.source import Source

# These rules report what pyflakes calls an undefined name, so a comment for its code covers them too.
UNDEFINED_NAME_CODES = ("OWU012", "OWU421", "OWU422")
PYFLAKES_CODES = ("F821", "F823")


def _prefixes(word: str) -> tuple[str, ...]:
    return UNDEFINED_NAME_CODES if word in PYFLAKES_CODES else (code_for(word),)


def without_suppressed(source: Source, findings: list[Finding]) -> list[Finding]:
    if "noqa" not in source.text.lower():
        return findings
    comments = [line for line in source.lines if "noqa" in line.lower()]
    if any(map(defaults.NOQA_FILE.match, comments)):
        return []
    # Both steps take the tokenizer, which is slow. Most comments are for other tools.
    words = {word[0] for line in comments for word in words_of(line)}
    prefixes = tuple(prefix for word in words for prefix in _prefixes(word))
    if any(finding.code.startswith(prefixes) for finding in findings):
        findings = _without_mentioned(source, findings)
    codes = {finding.code for finding in findings}
    if any(_suppresses(line, code) for code in codes for line in set(comments)):
        findings = _as_flake8_would(source, findings)
    return findings


def _as_flake8_would(source: Source, findings: list[Finding]) -> list[Finding]:
    processor = _processor(source)

    def is_suppressed(finding: Finding) -> bool:
        text = processor.noqa_line_for(finding.line) or source.lines[finding.line - 1]
        return _suppresses(text, finding.code)

    return [finding for finding in findings if not is_suppressed(finding)]


def _without_mentioned(source: Source, findings: list[Finding]) -> list[Finding]:
    prefixes: dict[int, tuple[str, ...]] = {}
    for mention in mentions(source):
        for line in mention.lines:
            prefixes[line] = (*prefixes.get(line, ()), *_prefixes(mention.word))
    return [finding for finding in findings if not finding.code.startswith(prefixes.get(finding.line, ()))]


def _suppresses(text: str, code: str) -> bool:
    """flake8 takes a list that starts with a name for a bare `# noqa`, which would hide every code."""
    words = words_of(text)
    if words and (code == UNUSED_NOQA or code_for(words[0][0]) != words[0][0]):
        return False
    return Violation(code, "", 1, 1, "", text).is_inline_ignored(disable_noqa=False)


def _processor(source: Source) -> Any:
    from flake8.processor import FileProcessor

    unused = ("hang_closing", "indent_size", "max_line_length", "max_doc_length", "verbose")
    return FileProcessor(
        "", argparse.Namespace(**dict.fromkeys(unused)), [f"{line}\n" for line in source.lines]
    )
