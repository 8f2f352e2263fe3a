"""The rules' documentation as Markdown, for `--explain`, the editor and the pages under docs/."""

from .rules.base import Rule


def traits(rule: Rule) -> str:
    return ", ".join(
        [rule.severity, *(["opt-in"] if rule.is_opt_in else []), *(["fixable"] if rule.has_fix else [])]
    )


def explain(rule: Rule) -> str:
    example = f"```diff\n{rule.example}\n```"
    return "\n\n".join(
        [f"## {rule.code} {rule.name}", f"{rule.summary} ({traits(rule)})", rule.explanation, example]
    )
