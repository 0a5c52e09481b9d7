"""A fast path for most commands: literal words and `~/` paths, joined by `|`, `&&`, `||`, `;` or newlines.

It takes a fifth of the time that tree-sitter does. A test checks that the two give the same result.
"""

from remit.classifier.shell.syntax import AndOr, Command, Pipeline, Sequence, Statement, Variable, Word
from remit.formats.regexes import regex

_LETTERS = r"A-Za-z0-9_@%+=:,./^*?\-"
_BARE = f"[{_LETTERS}]++(?:(?<![=:])~)?"
# `_WORD` matches each of these too, but one match for them all is twice as quick.
_BARE_WORDS = rf" [{_LETTERS} ]*[{_LETTERS}](?![^ ;&|\n])"
_QUOTED = r"""'[^'\x00-\x05]*+'|"(?:[^"$`\\\x00-\x05]++|\\[^"$`\\\n\x00-\x05])*+\""""
_WORD = f"(?:(?:{_BARE}|{_QUOTED})++|~(?=/){_BARE})"
_STEP = regex(
    r"(?:[ \n]|#[^\n\x00-\x05]*+)*+"
    rf"((?:[A-Za-z/]|\./)[A-Za-z0-9_./+-]*+(?:{_BARE_WORDS}| ++(?![12]?>){_WORD})*+)"
    r"(?: ++(?:2>&1|[12]?> ?/dev/null))*+"
    r"(?: ++#[^\n\x00-\x05]*+| *+)(&&|\|\||\||;|\n|\Z)(?:[ \n]|(?<=[ \n])#[^\n\x00-\x05]*+)*+"
)
# These two only split a line that `_STEP` has accepted.
_WORDS = regex("""(?:[^ '"]++|'[^']*+'|"[^"]*+")++""")
_QUOTES = regex("""'([^']*)'|"([^"]*)\"""")
_RESERVED = {
    *("if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case", "esac"),
    *("in", "function", "coproc", "export", "declare", "typeset", "local", "readonly"),
}


def parse_simple(text: str) -> Statement | None:
    """Returns None for a script that needs the full grammar."""
    lines: list[Statement] = []
    chain: list[tuple[str, Statement]] = []
    pipe: list[Statement] = []
    position, joined_by, operator = 0, "", "&&"
    while position < len(text) and (step := _STEP.match(text, position)):
        line, operator = step.groups()
        words = _words(line)
        if words[0] in _RESERVED:
            return None
        position = step.end()
        pipe.append(Command(line, words, [], []))
        if not operator and step.start() == 0:
            return pipe[0]
        if operator != "|":
            chain.append((joined_by, pipe[0] if len(pipe) == 1 else Pipeline(pipe)))
            pipe, joined_by = [], operator
            if operator not in ("&&", "||"):
                lines.append(chain[0][1] if len(chain) == 1 else AndOr(chain))
                chain, joined_by = [], ""
    if position < len(text) or operator in ("|", "&&", "||"):
        return None
    return lines[0] if len(lines) == 1 else Sequence(lines)


def _words(line: str) -> list[Word]:
    if "'" not in line and '"' not in line and "~" not in line:
        return [*line.split()]
    return [
        _word(text) if "'" in text or '"' in text or "~" in text else text for text in _WORDS.findall(line)
    ]


def _word(text: str) -> Word:
    if "'" not in text:
        return text.replace('"', "") if text[0] != "~" else (Variable("HOME", True), text[1:])
    return text.replace("'", "") if '"' not in text else "".join(filter(None, _QUOTES.split(text)))
