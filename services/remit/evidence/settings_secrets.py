"""Where a settings file holds secrets. It is read token by token, since it need not parse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from remit.evidence.secret_pairs import secret_items, secrets_in_command_line
from remit.evidence.secrets import is_secret_name
from remit.evidence.settings_words import is_plain, secret_spans, value_spans
from remit.formats.regexes import regex

_DOUBLE = r'"(?P<double>(?:[^"\\\n]|\\.)*+)"?'
_SINGLE = r"'(?P<single>[^'\n]*+)'?"
_REST = r"""(?P<mark>[\[\]{}(),:=\n])|(?P<bare>[^\s\[\]{}(),:="'#]++)"""
_JSON = regex(rf"(?://|#)(?P<note>[^\r\n]*)|/\*(?P<notes>(?s:.*?))(?:\*/|\Z)|{_DOUBLE}|{_SINGLE}|{_REST}")
# Codex's rules, which are Starlark, have the same tokens.
_TOML = regex(
    r'#(?P<note>[^\r\n]*)|"""(?P<doubles>(?s:[^\\]|\\.)*?)(?:"{3,5}|\Z)'
    rf"|'''(?P<singles>(?s:.*?))(?:'{{3,5}}|\Z)|{_DOUBLE}|{_SINGLE}|{_REST}"
)
_JSON_IN_YAML = regex(rf"{_DOUBLE}|{_REST}")
_ESCAPE = regex(r"\\(?:u[0-9a-fA-F]{4}|.)|.", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_NAME = regex(r"[\w.-]+")
_VARIABLE = regex(r"[A-Z][A-Z0-9_]*")
_NUMBER = regex(r"-?\d+(?:\.\d+)?")
_PORT_OR_FLAG = regex(r"\d{1,5}\b|-")
_YAML_LINE = regex(
    r"""(?m)^(?P<indent>[ \t-]*+)(?:["']?(?P<key>[\w.-]++)["']?:(?:[ \t]++|(?=\r?$)))?(?P<value>[^\r\n]*)"""
)
_YAML_VALUE = regex(
    r"""(?:"((?:[^"\\]|\\.)*+)"|'((?:[^']|'')*+)'|([^|>&*#\[{"'](?:[^\s,]|,(?!$)|\s++(?!#|$))*+))"""
    r",?(?:\s++#.*)?\s*+"
)
_YAML_PAIR = regex(r"""([\w.-]++)["']?: ++(?:"([^"]*+)"|'([^']*+)'|((?:\$\{\{[^$]*?\}\}|[^,}])++))""")
# Tables of which any value may be a secret, whatever its name.
_TABLES = {"env", "environment", "headers", "http_headers", "set", "query_params", "claude_env"}
# These variables hold settings, whose own secrets are found as in any JSON.
_OPENCODE_SETTINGS = ("OPENCODE_PERMISSION", "OPENCODE_CONFIG")


class Secret(NamedTuple):
    """`value` is the text without its escapes, and `form` is how a mask is written in its place."""

    start: int
    end: int
    name: str = ""
    value: str = ""
    form: str = "{}"


class _Text(NamedTuple):
    """A token's content, and the offset in the file of each character and of the end."""

    value: str
    offsets: list[int] | range
    is_bare: bool

    def secret(self, start: int, end: int, name: str = "") -> Secret:
        form = '"{}"' if self.is_bare and _NUMBER.fullmatch(self.value) else "{}"
        return Secret(self.offsets[start], self.offsets[end], name, self.value[start:end], form)


@dataclass
class _Level:
    """An open bracket: the keys that lead to it, the key being given a value, and a list's items."""

    path: list[str]
    is_list: bool = False
    key: list[str] = field(default_factory=list)
    items: list[_Text] = field(default_factory=list)
    # A server's `command` and `args`, which are one command line in whichever order they come.
    command: _Text | None = None
    arguments: list[_Text] = field(default_factory=list)


def _text(token: re.Match[str], kind: str) -> _Text:
    start, written = token.start(kind), token[kind]
    if not (kind.startswith("double") and "\\" in written):
        return _Text(written, range(start, token.end(kind) + 1), kind == "bare")
    parts = [*_ESCAPE.finditer(written)]
    value = "".join(_character(part[0]) for part in parts)
    return _Text(value, [*(start + part.start() for part in parts), token.end(kind)], False)


def _character(written: str) -> str:
    if len(written) == 2:
        return _ESCAPED.get(written[1], written[1])
    return chr(int(written[2:], 16)) if written[1:] else written


def secrets_of_data(text: str, *, is_json: bool) -> Iterator[Secret]:
    """For JSON, TOML and Starlark. A comment may hold an old secret in any form, so all of it goes."""
    return _scan(text, _JSON if is_json else _TOML, has_tables=not is_json)


def _scan(text: str, tokens: re.Pattern[str], *, has_tables: bool = False) -> Iterator[Secret]:
    levels = [_Level([])]
    for token, following in pairwise([*tokens.finditer(text), None]):
        assert token
        level, kind = levels[-1], token.lastgroup or ""
        if kind in ("note", "notes"):
            if token[kind].strip():
                yield Secret(*token.span(kind), "comment")
        elif kind != "mark":
            word = _text(token, kind)
            if not (word.is_bare and tokens is _JSON_IN_YAML):
                yield from (word.secret(*span) for span in secret_spans(word.value))
            is_key = bool(following and following[0] in (":", "=")) and not (word.is_bare and level.key)
            if is_key and not level.is_list:
                level.key = word.value.split(".") if word.is_bare else [word.value]
            elif not (word.is_bare and tokens is _JSON_IN_YAML):
                level.items += [word] * level.is_list
                level.command = word if level.key[-1:] == ["command"] else level.command
                yield from _of_value(word, [*level.path, *level.key])
        elif token[0] in "[{(":
            levels.append(_Level([*level.path, *level.key][-2:], token[0] == "["))
        elif token[0] in "]})" and len(levels) > 1:
            yield from _of_items(levels.pop().items)
            yield from _of_command(level)
            if levels[-1].key[-1:] == ["args"]:
                levels[-1].arguments += level.items
            if has_tables and len(levels) == 1 and not levels[0].key and level.items:
                yield from _of_command(levels[0])
                levels[0].command, levels[0].arguments = None, []
                levels[0].path = level.items[-1].value.split(".")
        elif token[0] == "," or (token[0] == "\n" and tokens is not _JSON):
            level.key = []
    for level in levels:
        yield from _of_items(level.items)
        yield from _of_command(level)


def _of_value(word: _Text, path: list[str]) -> Iterator[Secret]:
    table, name = ["", "", *path][-2:]
    is_named = bool(_NAME.fullmatch(name)) and is_secret_name(name) and table != "env_http_headers"
    is_listed = name in ("env", "environment", "headers") and not word.is_bare
    if is_listed and (pair := re.match(r"([\w-]+)(?:=|: ?)", word.value)):
        spans = value_spans(word.value[pair.end() :], pair[1])
        yield from (word.secret(start + pair.end(), end + pair.end(), pair[1]) for start, end in spans)
    elif table.lower() in _TABLES or is_named or (table, name) == ("inputs", "default"):
        yield from (word.secret(*span, name.lower()) for span in value_spans(word.value, name))


def _of_command(level: _Level) -> Iterator[Secret]:
    """The arguments that only the program's name shows to be secrets."""
    if not (level.command and level.arguments):
        return
    words = [item.value for item in level.arguments]
    with_program = secrets_in_command_line([level.command.value, *words])
    for position in {at - 1 for at in with_program if at} - secrets_in_command_line(words):
        item = level.arguments[position]
        yield from (item.secret(*span) for span in value_spans(item.value, "secret"))


def _of_items(items: list[_Text]) -> Iterator[Secret]:
    words = [item.value for item in items]
    # Without a flag it is no command line, but a list of rules or names.
    for position in secret_items([*words]) if any(word.startswith("-") for word in words) else ():
        item = items[position]
        # After a variable's bare name, as in `-e API_TOKEN image`, comes the next argument.
        if "(" not in item.value and not _VARIABLE.fullmatch(words[position - 1]):
            yield from (item.secret(*span) for span in value_spans(item.value, "secret"))
    for user, flag, item in zip(words, words[2:], items[3:], strict=False):
        if user in ("-u", "--user", "--username") and flag == "-p" and not _PORT_OR_FLAG.match(item.value):
            yield from (item.secret(*span) for span in value_spans(item.value, "secret"))
    for flag, item in zip(words, items[1:], strict=False):
        pair = re.match(r"([\w-]+)(?:=|: ?)", item.value)
        if pair and flag in ("-e", "--env", "-H", "--header", "--headers"):
            spans = value_spans(item.value[pair.end() :], pair[1])
            yield from (item.secret(start + pair.end(), end + pair.end(), pair[1]) for start, end in spans)
        elif flag in ("--key", "-k", "--pat", "--pin", "--bearer"):
            yield from (item.secret(*span) for span in value_spans(item.value, "secret"))


def secrets_of_yaml(text: str) -> Iterator[Secret]:
    """For workflows and front matter, with the JSON that their values hold."""
    yield from _scan(text, _JSON_IN_YAML)
    yield from (Secret(*span) for span in secret_spans(text))
    parents: list[tuple[int, str]] = []
    flag, read_back = "", set(re.findall(r"\benv\.([\w-]+)", text))
    for line in _YAML_LINE.finditer(text):
        key, value, start = line["key"] or "", line["value"], line.start("value")
        if not (key or value.strip()):
            continue
        while parents and parents[-1][0] >= len(line["indent"]):
            parents.pop()
        names = [name for _, name in parents]
        parents += [(len(line["indent"]), key)] * bool(key)
        name = key or "".join(names[-1:])
        # A variable that the workflow reads back may hold an agent's tools.
        is_hidden = bool(_TABLES.intersection(names[-2:])) and name not in read_back
        is_hidden &= not any(one.startswith(_OPENCODE_SETTINGS) for one in (*names, name))
        is_hidden |= is_secret_name(name if key else flag) and names[-1:] != ["permissions"]
        is_hidden |= key == "default" and is_secret_name("".join(names[-1:]))
        if key in _TABLES and value.startswith("{"):
            pairs = [(pair[1], pair) for pair in _YAML_PAIR.finditer(value)]
        else:
            pairs = [(name, found)] if is_hidden and (found := _YAML_VALUE.fullmatch(value)) else []
        for name, found in pairs:
            at, written = start + found.start(found.lastindex or 0), found[found.lastindex or 0].rstrip()
            if not is_plain(written):
                yield from (Secret(at + a, at + b, name.lower()) for a, b in value_spans(written, name))
        flag = value.strip("\"' ") if value.lstrip("\"'").startswith("--") and " " not in value else ""
