"""sed scripts, which can read files, write files and run commands, and Perl where it is used like sed."""

import re
from collections.abc import Sequence

from remit.classifier.arguments import Arguments
from remit.classifier.scope import Scope
from remit.classifier.values import UNKNOWN
from remit.formats.regexes import regex


def _until(delimiter: str, *, is_pattern: bool) -> str:
    brackets = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]|" if is_pattern else ""
    return rf"(?:\\.|{brackets}(?!(?P={delimiter})).)*+(?P={delimiter})"


def _address(name: str) -> str:
    return rf"(?:[0-9$~+*\x00]++|(?:(?=/)|\\)(?P<{name}>.){_until(name, is_pattern=True)}[IM]*+)"


# Unknown text is allowed in an address or a pattern, as in `sed -n "${n}p"`, but not as a command.
_COMMAND = regex(
    rf"[\s;]*+(?:{_address('first')}(?:\s*+,\s*+{_address('last')})?+)?+[\s!]*+(?:"
    rf"(?:s(?P<by>[^\\\n]){_until('by', is_pattern=True)}{_until('by', is_pattern=False)}"
    r"(?P<flags>[0-9gpiImMe]*+)(?:w[ ]*+(?P<copy>[^\n]++))?+)"
    rf"|y(?P<to>[^\\\n]){_until('to', is_pattern=False)}{_until('to', is_pattern=False)}"
    r"|[aic](?:\\.|[^\n])*+|#[^\n]*+|[:btT][^\n;]*+|(?P<verb>[rRwWe])[ ]*+(?P<argument>[^\n]*+)"
    r"|[qQl][ 0-9]*+|[{}=dDgGhHnNpPxzF]|\Z)",
    re.DOTALL,
)
# Nearly every script of an agent is like this one. It has no effect, and spares compiling `_COMMAND`.
_PRINTS_LINES = regex(r"[0-9]+(?:,[0-9]+)?p")
_PERL_SUBSTITUTION = regex(
    rf"\s*+(?:s|tr|y)(?P<by>[/|#,!~:@%]){_until('by', is_pattern=False)}{_until('by', is_pattern=False)}"
    r"[gimsxd]*+\s*+(?:;\s*+|\Z)",
    re.DOTALL,
)
_PERL_CODE = regex(
    r"\(\?\??\{|\(\*\{|[@$]\{\s*[^\w\s]|[@$]\{\s*\w+\s*[^\w\s}]|\$\w+(?:->)?[\[{](?!\w*[\]}])|\$ENV"
)


def read_sed(args: Arguments, words: Sequence[str], scope: Scope) -> None:
    # BSD's `-i ''` leaves an empty operand.
    scripts, files = args.values_of("-e", "--expression"), list(filter(None, args.operands))
    if not scripts and not args.values_of("-f", "--file"):
        scripts, files = files[:1], files[1:]
    if not _PRINTS_LINES.fullmatch(script := "\n".join(scripts)):
        _read_script(script, scope)
    _use_files(files, scope, in_place=bool(args.values_of("-i", "-I", "--in-place")))


def _read_script(script: str, scope: Scope) -> None:
    position = 0
    while position < len(script):
        command = _COMMAND.match(script, position)
        if command is None or script.strip() == UNKNOWN:
            scope.unknown("the sed script could not be read")
            return
        position, verb, argument = command.end(), command["verb"], command["argument"]
        if command["copy"] or verb in ("w", "W"):
            scope.write(command["copy"] or argument)
        elif verb in ("r", "R"):
            scope.read(argument)
        elif verb == "e" and argument:
            scope.shell.run_script(argument, scope)
        if verb == "e" or "e" in (command["flags"] or ""):
            scope.unknown("sed runs its input as commands")


def read_perl(args: Arguments, words: Sequence[str], scope: Scope) -> None:
    code = ";".join(args.values_of("-e", "-E"))
    position = 0
    while found := _PERL_SUBSTITUTION.match(code, position):
        position = found.end()
    if position < len(code) or _PERL_CODE.search(code) or args.values_of("-M", "-m"):
        scope.unknown("it runs code whose effect its text does not show")
    _use_files(args.operands, scope, in_place=bool(args.values_of("-i")))


def _use_files(files: Sequence[str], scope: Scope, *, in_place: bool) -> None:
    for file in files:
        if in_place:
            scope.edit(file)
        else:
            scope.read(file)
