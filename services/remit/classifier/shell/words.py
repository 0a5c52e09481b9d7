"""Turning tree-sitter's nodes for one word into literal text, variables and substitutions.

The grammar takes some substitutions for plain text without any error, so all text is searched for them before
it counts as literal.
"""

import re
from abc import ABC, abstractmethod

from tree_sitter import Node

from remit.classifier.shell import syntax
from remit.classifier.shell.syntax import Part, Statement, Substitution, Variable, Word
from remit.classifier.values import ANY_NAME, UNKNOWN
from remit.formats.regexes import regex

_SPECIAL = regex(r"[\\$`~{},\n]")
_IN_TEXT = (
    r"\$(?P<name>[A-Za-z_]\w*|[0-9@*])|\$\{(?P<braced>\w+)\}"
    r"""|\$\((?P<inner>[^()'"`\\#]*+)\)|`(?P<ticked>[^`\\]*+)`|(?P<lost>`|\$[({\[])"""
)
_QUOTED = regex(r'\\(?P<escaped>[\\$`"\n])|' + _IN_TEXT)
HEREDOC = regex(r"\\(?P<escaped>[\\$`\n])|" + _IN_TEXT)
_UNQUOTED = regex(r"\\(?P<escaped>(?s:.))|(?P<brace>[{,}])|(?P<file>[<>]\()|" + _IN_TEXT)
_BRACES = {"{": syntax.OPEN, ",": syntax.COMMA, "}": syntax.CLOSE}
_MARKS = (*_BRACES.values(), syntax.SPLIT)
_TILDE = regex(r"~([\w.+-]*)(?=/|$)")
_PARAMETER = regex(r"\$\{([#!]?)(\w+|[@*#?$!-])(\[[@*0-9]+\])?(:?[-=+?]|%%?|##?|//?|[^}]?)")
_ANSI_ESCAPE = regex(r"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|u([0-9a-fA-F]{1,4})|(.))", re.DOTALL)
_ANSI_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_BACKTICK_BODY = regex(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_CHARACTERS_CITED = 500
_NOT_FOLLOWED = "a substitution here could not be followed"


class WordReader(ABC):
    def __init__(self, source: bytes) -> None:
        self.source = source

    @abstractmethod
    def statements(self, nodes: list[Node]) -> Statement: ...

    @abstractmethod
    def script(self, text: str) -> Statement: ...

    @abstractmethod
    def inner(self, node: Node) -> Word:
        """Returns all that may run inside a node whose own value is not modelled, such as arithmetic."""

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def span(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def word(self, node: Node, *, is_quoted: bool = False, is_start: bool = True) -> Word:
        kind, text = node.type, self.text(node)
        if kind == "word" or (kind == "number" and not node.child_count):
            return self._unquoted(text, is_start) if _SPECIAL.search(text) else text
        if kind == "raw_string":
            # Within double quotes, as in "${x:-'$(y)'}", single quotes protect nothing.
            return self._scan(text, _QUOTED) if is_quoted else text[1:-1]
        if kind == "string":
            if "$" in text or "`" in text:
                return self.quoted_span(node, node.start_byte + 1, node.end_byte - 1, _QUOTED)
            return self._scan(text[1:-1], _QUOTED) if "\\" in text else text[1:-1]
        if kind in ("concatenation", "command_name", "translated_string"):
            children = node.children
            pieces = [
                self.word(child, is_quoted=is_quoted, is_start=is_start and not index)
                for index, child in enumerate(children)
                if child.type != "$" or index + 1 == len(children) or children[index + 1].type != "string"
            ]
            return concatenate(pieces)
        return self._expansion(node, kind, text, is_quoted)

    def quoted_span(self, node: Node, start: int, end: int, pattern: re.Pattern[str]) -> Word:
        pieces: list[Word] = []
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                # A node can begin with the blanks before it.
                text = self.source[child.start_byte : child.end_byte]
                before = self.span(start, child.end_byte - len(text.lstrip()))
                pieces += [self._scan(before, pattern), self.word(child, is_quoted=True)]
                start = child.end_byte
        return concatenate([*pieces, self._scan(self.span(start, end), pattern)])

    def _expansion(self, node: Node, kind: str, text: str, is_quoted: bool) -> Word:
        text = text.lstrip()
        if kind == "simple_expansion" and re.fullmatch(r"\$(\w+|\S)", text):
            return (Variable(text[1:], is_quoted),)
        if kind == "command_substitution" and text.startswith(("`", "$`")):
            return (Substitution(self._backticks(text.removeprefix("$")), is_quoted),)
        if kind in ("command_substitution", "process_substitution"):
            body = self.statements(node.children[1:-1])
            return (Substitution(body, is_quoted, kind == "process_substitution"),)
        if kind == "expansion" and (parameter := _PARAMETER.match(text)):
            prefix, name, _, operator = parameter.groups()
            after = node.end_byte - len(text.encode()) + parameter.end()
            nodes = [child for child in node.named_children if child.end_byte > after]
            operand = concatenate([self.word(child, is_quoted=is_quoted) for child in nodes])
            return (Variable(name, is_quoted, f"{prefix} " if prefix else operator, operand),)
        if kind == "ansi_c_string":
            return _ANSI_ESCAPE.sub(_ansi_character, text[2:-1])
        if kind == "array":
            items = [child for child in node.named_children if child.type != "comment"]
            return concatenate([piece for item in items for piece in (self.word(item), syntax.SPLIT)])
        if not node.child_count:
            return self._unquoted(text, False)
        is_number = kind in ("arithmetic_expansion", "brace_expression")
        return (syntax.Computed(self.inner(node), ANY_NAME if is_number else UNKNOWN),)

    def _backticks(self, text: str) -> Statement:
        if body := _BACKTICK_BODY.fullmatch(text):
            return self.script(re.sub(r"\\([\\$`])", r"\1", body[1]))
        return syntax.Unreadable(text, _NOT_FOLLOWED)

    def _unquoted(self, text: str, is_start: bool) -> Word:
        if is_start and (tilde := _TILDE.match(text)):
            special: dict[str, Part] = {"": Variable("HOME", True), "+": UNKNOWN, "-": UNKNOWN}
            home = special.get(tilde[1], f"/home/{tilde[1]}")
            return concatenate([(home,), self._scan(text[tilde.end() :], _UNQUOTED)])
        return self._scan(text, _UNQUOTED)

    def _scan(self, text: str, pattern: re.Pattern[str]) -> Word:
        parts: list[Part] = []
        start = 0
        for found in pattern.finditer(text):
            parts.append(text[start : found.start()])
            start, kind = found.end(), found.lastgroup
            if kind == "escaped":
                parts.append(found[kind].strip("\n"))
            elif kind == "brace":
                parts.append(_BRACES[found[0]])
            elif kind in ("name", "braced"):
                parts.append(Variable(found[kind], pattern is not _UNQUOTED))
            elif kind in ("inner", "ticked"):
                parts.append(Substitution(self.script(found[kind]), pattern is not _UNQUOTED))
            else:
                rest = text[found.start() : found.start() + _CHARACTERS_CITED]
                parts.append(Substitution(syntax.Unreadable(rest, _NOT_FOLLOWED), True))
        return concatenate([tuple(parts), text[start:]]) if parts else text


def concatenate(pieces: list[Word]) -> Word:
    """Returns a plain string if the result needs no expansion."""
    if len(pieces) == 1:
        return pieces[0]
    parts = [part for piece in pieces for part in ((piece,) if isinstance(piece, str) else piece)]
    texts = [part for part in parts if isinstance(part, str) and part not in _MARKS]
    return "".join(texts) if len(texts) == len(parts) else tuple(parts)


def _ansi_character(escape: re.Match[str]) -> str:
    if escape[4]:
        return _ANSI_LETTERS.get(escape[4], UNKNOWN)
    code = int(escape[2], 8) & 0xFF if escape[2] else int(escape[1] or escape[3], 16)
    return chr(code) if chr(code).isprintable() or chr(code) in "\n\t" else UNKNOWN
