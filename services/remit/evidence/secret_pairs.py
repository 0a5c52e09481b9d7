"""Finding the values in a tool's arguments that only a neighbour shows to be secrets."""

import re
from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import Any

from remit.evidence.secrets import find_secrets, is_secret_name
from remit.formats.regexes import regex

_NAME_MEMBER = regex(r"(?:name|key|variable|header|field|\A(?:var|env|id|label|k))\Z", re.IGNORECASE)
_VALUE_MEMBER = regex(r"(?:values?|\A(?:val|v|data|default))\Z", re.IGNORECASE)
_SECRET_FLAG = regex(r"(?:is_?)?(?:secret|sensitive|secured?|masked)", re.IGNORECASE)
# Characters that would end a word, or its value, in a command line.
_NOT_IN_A_WORD = regex(r"""[\s'"`$;&|<>(){}\\]""")


def secret_members(members: dict[str, Any]) -> set[str]:
    """The members that hold the value of a pair such as `{"name": "API_TOKEN", "value": ...}`."""
    values = {key for key in members if _VALUE_MEMBER.search(key)}
    if values and any(map(_marks_secret, members, members.values())):
        return values
    return set()


def _marks_secret(key: str, member: Any) -> bool:
    if type(member) is str:
        return member == "SecureString" or bool(_NAME_MEMBER.search(key) and is_secret_name(member))
    return member is True and bool(_SECRET_FLAG.fullmatch(key))


def secret_items(items: list[Any]) -> set[int]:
    """The positions of the secrets in a pair, in a flat list of pairs, or in a program's arguments."""
    words = [str(item) if type(item) in (str, int) else "-" for item in items]
    after_names = {
        position
        for position, (name, value) in enumerate(pairwise(words), 1)
        if is_secret_name(name) and _names_the_next(name, position, len(words))
        # A flag may have no value.
        if not (name.startswith("-") and value.startswith("-") and type(items[position]) is str)
    }
    return after_names | secrets_in_command_line(words)


def _names_the_next(name: str, position: int, length: int) -> bool:
    if name.startswith("-"):
        return not name.startswith("--no-") and "=" not in name
    # In a longer list, a plain word such as `auth` or `token` is more likely a subcommand or a field.
    return "=" not in name and (length == 2 or (position % 2 == 1 and not name.islower()))


def secrets_in_command_line(words: list[str]) -> set[int]:
    """Some flags, such as `-p`, mean a password only for certain programs."""
    plain = [_NOT_IN_A_WORD.sub("~", word) for word in words]
    starts = list(accumulate((len(word) + 1 for word in plain), initial=1))
    positions = {bisect_right(starts, start) - 1 for start, _ in find_secrets(" " + " ".join(plain))}
    # A word that shows its own secret is masked only in part.
    return {position for position in positions if not find_secrets(words[position])}
