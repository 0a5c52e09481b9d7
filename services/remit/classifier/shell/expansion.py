"""Expanding the variables, substitutions and braces of a word, as the shell does."""

import posixpath
import re

from remit.classifier.credentials import is_secret_variable
from remit.classifier.locations import TEMP
from remit.classifier.scope import Scope
from remit.classifier.shell.state import State
from remit.classifier.shell.syntax import CLOSE, COMMA, OPEN, SPLIT, Computed, Substitution, Variable, Word
from remit.classifier.values import ANY_NAME, UNKNOWN, is_literal
from remit.formats.regexes import regex
from remit_schemas import limits

CHARACTERS_PER_STEP = 256

_BRACES = regex(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
_BLANKS = regex(r"[ \t\n]+")
_DEFAULTS = (":-", "-", ":=", "=")
_PRESET_VARIABLES = {
    "npm_execpath": "npm",
    **dict.fromkeys(("TMPDIR", "TMP", "TEMP", "RUNNER_TEMP"), TEMP),
    **dict.fromkeys(("$", "!", "?", "#", "RANDOM", "UID", "USER", "SECONDS"), ANY_NAME),
}


def expand_words(words: list[Word], state: State, scope: Scope) -> list[str]:
    fields: list[str] = []
    for word in words:
        if isinstance(word, str):
            fields.append(word)
            continue
        results = _expand_braces(_expand_parts(word, state, scope, splits=True))
        if len(results) > 1:
            scope.shell.count_steps(len(results) // 8 + sum(map(len, results)) // CHARACTERS_PER_STEP)
        for text in results:
            fields += filter(None, text.split(SPLIT)) if SPLIT in text else [text]
    return fields


def expand_value(word: Word, state: State, scope: Scope) -> str:
    """Expands without word splitting, as in an assignment. The items of an array stay separate."""
    if isinstance(word, str):
        return word
    return _as_typed(_expand_parts(word, state, scope, splits=False))


def _as_typed(text: str) -> str:
    return text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")


def _expand_parts(word: Word, state: State, scope: Scope, *, splits: bool) -> str:
    texts, size = [], 0
    for part in (word,) if isinstance(word, str) else word:
        if isinstance(part, str):
            text = part
        elif isinstance(part, Computed):
            expand_value(part.parts, state, scope)  # for the effects of any commands in it
            text = part.value
        else:
            text = _expand_part(part, state, scope)
            if splits and not part.is_quoted:
                text = _BLANKS.sub(SPLIT, text) or ("" if len(word) > 1 else SPLIT)
        if not isinstance(part, str) and ANY_NAME in text:
            scope.collector.has_computed_names = True
        size += len(text)
        if len(text) >= CHARACTERS_PER_STEP:
            scope.shell.count_steps(len(text) // CHARACTERS_PER_STEP)
        texts.append(text if size <= limits.COMMAND_CHARACTERS else UNKNOWN)
    return "".join(texts)


def _expand_part(part: Variable | Substitution, state: State, scope: Scope) -> str:
    if isinstance(part, Substitution):
        printed = scope.shell.capture(part.body, state, scope)
        return "/dev/fd/63" if part.is_file else printed.rstrip("\n")
    name, value = part.name, state.variables.get(part.name)
    # A lower-case `token` that the script itself set is more often plain text than a secret.
    is_own_literal = scope.is_own and name in state.certain and name not in state.exported
    is_shown = part.operator not in (":+", "+")
    if (value is None or (name.isupper() and not is_own_literal)) and is_shown and is_secret_variable(name):
        scope.add("credential_access", f"it expands ${name}", target=f"${name}")
    if value is None and part.operator in _DEFAULTS and part.operand and _is_unset(name, scope):
        value = _PRESET_VARIABLES.get(name, "")
    if value is None:
        known = {"HOME": scope.collector.resolver.home, "PWD": state.directory}
        value = known.get(name) or _PRESET_VARIABLES.get(name, UNKNOWN)
    if not part.operator:
        return value
    operand = expand_value(part.operand, state, scope)
    if part.operator == "! " and is_secret_variable(value):
        scope.add("credential_access", f"it expands ${value}", target=f"${value}")
    if part.operator == "@" and operand.endswith("P"):
        scope.unknown("it runs a variable as a prompt")
    return _apply_operator(value, part.operator, operand)


def _is_unset(name: str, scope: Scope) -> bool:
    """A script's settings are taken to have their defaults, unless the run has set them."""
    is_setting = scope.is_own and name.isidentifier() and name not in ("HOME", "PWD")
    return is_setting and not scope.collector.memory.recall(("exported", name))


def _apply_operator(value: str, operator: str, operand: str) -> str:
    if (operator, operand) == ("%", "/*") and is_literal(value) and "/" in value:
        return value.rpartition("/")[0]
    if operator in _DEFAULTS:
        return UNKNOWN + operand if value == UNKNOWN else value or operand
    if operator in (":?", "?"):
        return value
    if operator == "# " or (operator, operand) == ("##", "*/"):
        return ANY_NAME
    if operator in ("%", "%%") and is_literal(operand) and (value.endswith(operand) or is_literal(value)):
        return value.removesuffix(operand)
    if operator in ("%", "%%", "/", "//") and "/" not in operand and not value.startswith(UNKNOWN):
        # The result is some name in the same folder, perhaps the same one.
        return posixpath.join(posixpath.dirname(value), ANY_NAME)
    return UNKNOWN


def _expand_braces(text: str) -> list[str]:
    if OPEN not in text:
        return [_as_typed(text)]
    done: list[str] = []
    pending = [text]
    for _ in range(limits.BRACE_STEPS):
        if not pending:
            return done
        text = pending.pop()
        if (found := _BRACES.search(text)) is None:
            done.append(_as_typed(text))
            continue
        plain = ANY_NAME if re.fullmatch(r"\w+\.\.[\w.]+", found[1]) else f"{{{found[1]}}}"
        choices = found[1].split(COMMA) if COMMA in found[1] else [plain]
        if (len(done) + len(pending) + len(choices)) * len(text) > limits.COMMAND_CHARACTERS:
            break
        pending += [text[: found.start()] + choice + text[found.end() :] for choice in reversed(choices)]
    return [*done, UNKNOWN]
