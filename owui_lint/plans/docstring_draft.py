"""A docstring under edit. It works on source lines, so that escapes stay as they are written."""

import ast
import re
from collections import Counter

from ..extension.base import Extension
from ..extension.loading.header import STRING
from ..extension.toolkit.decorators import decoration
from ..extension.toolkit.docstring_layout import Docstring, Entry
from ..extension.toolkit.tools import Tool
from ..python.scopes import Parameter, text_of
from ..python.source import Span, parse_expression
from ..server import docstrings, loader, versions
from .steps import Fix, Replace, Step, Withheld

# What a docstring may say of a type without telling the model more than the schema does.
_TYPE_WORDS = {
    *("str", "string", "text", "int", "integer", "float", "number", "bool", "boolean", "none", "null"),
    *("list", "array", "sequence", "set", "tuple", "dict", "dictionary", "mapping", "object"),
    *("any", "literal", "union", "typing", "of", "or"),
}


class Draft:
    """Each line can be dropped, or replaced by several."""

    def __init__(self, ext: Extension, tool: Tool) -> None:
        node = tool.function.docstring
        literal = node and STRING.fullmatch(ext.source.text, *ext.source.span(node))
        if not node or not literal or not ext.source.starts_line(tool.node.body[0]):
            raise Withheld("the docstring is not one plain string on lines of its own")
        self.ext = ext
        self.tool = tool
        self.span = Span(*literal.span())
        self.prefix, self.quotes = literal[1], literal[2]
        self.doc = Docstring(literal[3], tool.doc.names)
        if len(self.doc.lines) != len(tool.doc.lines) or len(tool.text.splitlines()) > len(tool.doc.lines):
            raise Withheld("the docstring has line breaks that are written as escapes")
        self.indent = ext.source.indent(node.lineno)
        self.lines = [[line] for line in self.doc.lines]
        if self.doc.lines[-1].strip():
            self.lines.append([self.indent])
        # Where the fields start, or else the closing line.
        self.cut = min(self.doc.cut, len(self.lines) - 1)
        self._spared: set[str] = {"param"}

    def drop(self, first: int, stop: int) -> None:
        self.lines[first:stop] = [[] for _ in range(first, stop)]

    def spare(self, text: str) -> None:
        """Note words that the model can do without."""
        self._spared.update(_words(text))

    def param(self, entry: Entry) -> str:
        """One `:param` line. The entry's type stays as words only if it says more than the signature."""
        parameter = self.tool.function.parameter(entry.name)
        text, kind = entry.text, entry.type.strip()
        if parameter and self._is_in_signature(kind, parameter):
            self.spare(kind)
        elif kind:
            text = f"{text} ({kind})".strip()
        return f"{self.indent}:param {entry.name}: {text}".rstrip()

    def _is_in_signature(self, kind: str, parameter: Parameter) -> bool:
        if parameter.name.startswith("__"):
            return True
        known = {"optional", "default", "defaults", "to"} if parameter.default else {"required"}
        for node in filter(None, (parameter.node.annotation, parameter.default)):
            known.update(_words(self.ext.source.segment(node).lower()))
        if parameter.node.annotation:
            known.update(_TYPE_WORDS, (f"{word}s" for word in _TYPE_WORDS))
        return known.issuperset(_words(kind.lower()))

    def put_above_fields(self, lines: list[str], gap_after: bool = False) -> None:
        """Insert lines between the description and the first field."""
        has_fields = self.doc.cut < len(self.doc.lines)
        if has_fields and not docstrings.CUT.match(self.doc.stripped(self.cut)):
            raise Withheld("a :param or :return stands in the middle of a line")
        above = self.description_lines() or [""]
        while len(above) > 1 and not above[-1].strip():
            above.pop()
        if "".join(above).strip():
            above.append("")
        if self.cut == 0:
            self.lines[0] = [self.indent + line.lstrip() for line in self.lines[0]]
        self.drop(0, self.cut)
        self.lines[self.cut][:0] = [*above, *lines, ""] if gap_after else [*above, *lines]

    def description_lines(self) -> list[str]:
        return [line for group in self.lines[: self.cut] for line in group]

    def fix(self, title: str, *other_steps: Step, risk: str = "") -> Fix:
        """Safe if the model is still sent every word, and only the server reads the docstring."""
        literal = self._literal()
        self._check_nothing_is_lost(text_of(parse_expression(literal)) or "")
        steps = [*other_steps, Replace(self.span, literal)]
        if risk := risk or self._other_reader():
            return Fix.unsafe(title, steps, risk)
        return Fix.proven(title, steps, because="the model is still sent every word, and no code reads them")

    def _literal(self) -> str:
        lines = [line for group in self.lines for line in group]
        while len(lines) > 2 and not lines[-2].strip():
            del lines[-2]
        text = "\n".join(lines)
        if len(loader.REWRITTEN.findall(text)) > len(loader.REWRITTEN.findall(self.doc.text)):
            raise Withheld("joining its lines would form text that the server rewrites")
        quotes = self.quotes[0] * 3
        return f"{self.prefix}{quotes}{text}{quotes}"

    def _check_nothing_is_lost(self, new_text: str) -> None:
        """Both ways in which releases read a `:param` line are tried."""
        for server in (versions.RELEASES[0], versions.NEWEST):
            lost = self._words_sent(self.tool.text, server) - self._words_sent(new_text, server)
            if lost.keys() - self._spared:
                raise Withheld("part of the text would no longer reach the model")

    def _words_sent(self, text: str, server: versions.Version) -> Counter[str]:
        sent = [docstrings.description(text, "")]
        texts = docstrings.parameter_texts(text, server)
        sent += [texts[name] for name in self.tool.types if name in texts]
        words = Counter(_words(" ".join(sent)))
        return Counter({word: count for word, count in words.items() if word not in self.tool.types})

    def _other_reader(self) -> str:
        index = self.ext.index
        if decoration(self.ext, self.tool.function).unknown:
            return "its decorator may read the docstring"
        reads = [node for node in index.attributes.get("__doc__", ()) if isinstance(node.ctx, ast.Load)]
        if reads or index.mentions("getdoc"):
            return "the file reads docstrings when it runs"
        return ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
