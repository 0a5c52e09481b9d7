"""Finding tokens and passwords in text, by their shape or by what stands before them."""

import re
from functools import cache

import re2

from remit.formats.regexes import compiled, regex
from remit_schemas.history import MASK

_NAME = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|signature"
    r"|(?:api|access|secret|private|account|auth|app|master|license|encryption|signing|subscription)[_-]?key)"
    r"(?:[_-]?(?:id|base|prod|dev|test|[0-9]))?"
)
# Looking for the `=` or `:` first is several times faster than trying every name at every letter.
_ASSIGNED_NAME = rf"(?=[\w-]{{3,40}}+[\\'\" ]{{0,3}}[:=]){_NAME}"
# A quoted or bare literal. Expansions and substitutions are no part of one, so they always stay.
_SINGLE_QUOTED = r"\$?'([^'\n]+)'"
_DOUBLE_QUOTED = r'\\"([^"\\$`\n]+)\\"|"((?:[^"\\$`\n]|\\.|\$(?![\w{(]))+)'
_BARE = r"((?:[^\s'\"`$;&|<>(){}\\]|\\[^\s'\"]|\$(?![A-Za-z_{(]))+)"
_VALUE = f"(?:{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}|{_BARE})"
# A backslash continues a command on the next line.
_SAME_COMMAND = r"(?:\\\r?\n|[^\n;&|]){0,300}?"

_VARIABLE = r"(?-i:(?:TOKEN|SECRET|PASSWORD|_KEY|_PAT)(?:_(?!FILE|PATH|DIR|URL|NAME)[A-Z0-9]{1,20}){0,3})"
_SECRET_ENDING = f"(?:{_NAME}|authorization|{_VARIABLE})"

# Parts of JSON, YAML and their kin, whose quotes may be escaped for the shell.
_QUOTE = r"""(?:\\?['"])"""
_SECRET_WORD = rf"{_QUOTE}?+[\w./-]{{0,80}}?{_SECRET_ENDING}(?![\w./-]){_QUOTE}?+"
_IS = rf"{_QUOTE}?+ {{0,20}}+[:=] {{0,20}}+"
_NAMED_SECRET = rf"(?:name|key|variable|header){_IS}{_SECRET_WORD}"
# It is bounded, because a pattern that starts with the value is tried at every value.
_MEMBER_VALUE = (
    r"""(?:\\"([^"\\$`\n]++)\\"|"((?:[^"\\$`\n]|\\.|\$(?![\w{(]))++)"|'([^'\n]++)'"""
    r"""|(?:[|>]-?\r?\n {1,80}+|bearer |basic )?+([^\s'"`$;&|<>(){}\\,]{1,500}+))"""
)
_NEXT = r"(?: {0,9}+,\s{0,80}+| {0,9}+(?:\r?\n|\\n)[ \t]{0,80}+)"
# Leads to another member of the same object: neither a brace nor the dash of a list's next item is passed.
_TO_SIBLING = (
    rf"(?:{_NEXT}{_QUOTE}?+\w{{1,30}}+{_IS}[^,\n{{}}]{{0,100}}+){{0,3}}?{_NEXT}{_QUOTE}?+\w{{0,20}}?"
)

_TOKEN_SHAPES = (
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}"
    r"|sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|AIza[\w-]{30,}|ya29\.[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|hf_[A-Za-z0-9]{30,}|hvs\.[\w-]{20,}"
    r"|do[opr]_v1_\w{30,}|dckr_pat_[\w-]{20,}|shpat_\w{20,}|lin_api_\w{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|remit_[0-9a-f]{12}_[0-9a-f]{64}"
)
_TOKEN_STARTS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "pat_", "pat-", "xox", "xapp-", "sk-", "k_live_", "k_test_"),
    *("whsec_", "akia", "asia", "aiza", "ya29.", "npm_", "pypi-", "hf_", "hvs.", "_v1_", "lin_api_", "sg."),
    *("eyj", "remit_"),
)
_NAME_PARTS = ("pass", "pwd", "secret", "token", "credential", "auth", "cookie", "signature", "key")
# Such words are common in prose. These patterns of RE2 look for one before `=` or `:`, or in a flag.
_ASSIGNED_PART = rf"(?:{'|'.join(_NAME_PARTS)})[^ \n]* ?[:=]"
_PART_OF_FLAG = rf"(?:-[^ \n]*|(?is:set.*))(?:{'|'.join(_NAME_PARTS)})"

# Programs and subcommands whose `-p` is a password.
_TAKE_PASSWORD = (
    *("login", "sshpass", "mongo", "twine", "sqlcmd", "cqlsh", "cypher-shell"),
    *("unlock-keychain", "create-keychain", "7z", "unrar"),
)
# Other programs, by the starts of their names, and the short option that comes before their password.
_PASSWORD_OPTIONS = {
    ("mysql", "mariadb"): "-p",
    ("ipmitool", "mosquitto_", "bcp ", "security import"): r"-P\s*",
    ("ldapsearch", "ldapadd", "ldapmod", "ldapdelete", "ldapcompare", "ldappasswd", "ldapwhoami"): r"-w\s*",
    ("add-generic-password", "add-internet-password"): r"-w\s+(?!-)",
    ("ldappasswd",): r"-s\s*",
    ("openssl enc", "openssl aes"): r"-[kK]\s+",
    ("ssh-keygen",): r"-N\s*",
    ("smbclient", "smbget", "rpcclient"): r"(?:-U\s*|--user[ =])['\"]?[^\s%]{1,200}%",
    ("lftp",): r"-u\s*['\"]?[^\s,]{1,200},",
}
_NAME_ENDS = ("word", "wd", "phrase", "credentials", "authorization", "_id", "_pat")
_VALUE_MEMBERS = ("value:", "value=", "value ", 'value"', "value'", "value\\")

# Pairs of keywords and a pattern, which is tried only on text with a keyword. Its groups are the secrets.
_PATTERNS: list[tuple[tuple[str, ...] | str, str]] = [
    (_TOKEN_STARTS, f"(?<![A-Za-z0-9_])(?-i:({_TOKEN_SHAPES}))"),
    (
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----"
        r"(?:\s|\\n)*((?:[A-Za-z0-9+/=\s]|\\n)*[A-Za-z0-9+/=])",
    ),
    (("://",), r"://[^\s/:@'\"]{0,200}:([^\s/'\"$`]{1,500})@|https?://([\w.~%-]{16,500})@"),
    (
        ("://",),
        r"[?&](?:key|sig|code|jwt)=([\w.~%+/=-]{8,})"
        r"|hooks\.slack\.com/services/([\w/]+)|/api/webhooks/\d+/([\w-]+)",
    ),
    (
        ("authorization", "bearer"),
        r"(?:authorization['\"]?\s?[:=]\s*['\"]?(?:(?:bearer|basic|token|bot|apikey) +)?+"
        r"|\bbearer +(?=\S{0,200}\d))([\w.~+/=:-]+)",
    ),
    (("cookie",), r"cookie: *([^'\"$`\n]+)"),
    (
        _ASSIGNED_PART,
        rf"{_ASSIGNED_NAME}"
        rf"(?:={_VALUE}|\\?['\"]?(?::| ?= ) *(?:{_SINGLE_QUOTED}|{_DOUBLE_QUOTED})|: ?{_BARE})",
    ),
    (_PART_OF_FLAG, rf"(?:\s--?(?!-?no-)[\w-]{{0,40}}?|\bset\s+\S{{0,100}}?){_NAME}\s+(?!-){_VALUE}"),
    (
        ("token_", "secret_", "password_", "_key", "_pat="),
        rf"{_VARIABLE}={_VALUE}",
    ),
    (
        ("token_", "secret_", "password_", "_key", "_pat"),
        rf"{_VARIABLE}{_QUOTE}?+: ++{_MEMBER_VALUE}|{_VARIABLE}{_QUOTE}:{_MEMBER_VALUE}",
    ),
    (_VALUE_MEMBERS, rf"{_NAMED_SECRET}{_TO_SIBLING}value{_IS}{_MEMBER_VALUE}"),
    (_VALUE_MEMBERS, rf"value{_IS}{_MEMBER_VALUE}{_TO_SIBLING}{_NAMED_SECRET}"),
    (("--value",), rf"--(?:name|key)[ =]{_SECRET_WORD}{_SAME_COMMAND}\s--value[ =]{_VALUE}"),
    (
        ("--value",),
        rf"--value[ =]{_MEMBER_VALUE}{_SAME_COMMAND}\s--(?:name|key)[ =]{_SECRET_WORD}",
    ),
    # A pair, or a flag and its value, as the items of a list.
    (
        tuple(f"{part}{end}" for part in (*_NAME_PARTS, *_NAME_ENDS) for end in ('"', "'", '\\"')),
        rf"\[\s{{0,80}}+(?={_QUOTE}){_SECRET_WORD},\s{{0,80}}+(?={_QUOTE}){_MEMBER_VALUE}(?=\s{{0,80}}+\])"
        rf"|['\"]--?(?!-?no-){_SECRET_WORD},\s{{0,80}}+(?={_QUOTE}(?!-)){_MEMBER_VALUE}",
    ),
    (("- -", '- "-', "- '-"), rf"- (?=['\"]?-){_SECRET_WORD}\r?\n {{0,80}}+- (?!['\"]?-){_MEMBER_VALUE}"),
    (_ASSIGNED_PART, rf"{_ASSIGNED_NAME}(?: = |: {{2,40}})([\w+/=-]{{8,}})(?![\w.(\[])"),
    (
        ("vault login", "zip", "htpasswd", "from-literal"),
        rf"(?:vault login|\b(?:un)?zip{_SAME_COMMAND}\s(?-i:-P)|htpasswd -\w*b\w* \S+ \S+) (?!-){_VALUE}"
        rf"|secret{_SAME_COMMAND}--from-literal[ =][\w.-]+={_VALUE}",
    ),
    (("bearer",), rf"--oauth2-bearer[ =]{_VALUE}"),
    (("password", "identified"), r"(?:\bpassword|identified by)\s+'([^'\n]+)'"),
    (
        ("curl", "wget", "http"),
        rf"\s(?:-[a-z]{{0,6}}u ?|-a |--(?:proxy-)?user[ =])"
        rf"(?:'[^:'\n]{{0,200}}:([^'\n]+)'|\"?[^\s:'\"]{{0,200}}:(?!//){_BARE})",
    ),
    *(
        (programs, rf"\b(?:{'|'.join(programs)}){_SAME_COMMAND}\s(?-i:{option}){_VALUE}")
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
    (
        _TAKE_PASSWORD,
        rf"\b(?:{'|'.join(_TAKE_PASSWORD)}|mongo\w+)\b{_SAME_COMMAND}"
        rf"(?:\s-p\s*{_VALUE}|{_QUOTE}-p{_QUOTE},\s{{0,80}}+(?={_QUOTE}){_MEMBER_VALUE})",
    ),
    (("redis-cli", "valkey-cli"), rf"(?:redis|valkey)-cli{_SAME_COMMAND}\s-a\s+{_VALUE}"),
    (("secret",), rf"\bsecret set\b{_SAME_COMMAND}\s(?:-b|--body)[ =]{_VALUE}|--secret-string[ =]{_VALUE}"),
    (
        ("-stdin", "with-token", "sudo -s"),
        rf"\b(?:echo|printf)\s+(?:-n\s+|'%s'\s+)?{_VALUE}\"?\s*\|"
        rf"{_SAME_COMMAND}(?:-stdin|--with-token|sudo -S)",
    ),
]
_SECRET_KEY = regex(f"{_SECRET_ENDING}$", re.IGNORECASE)
_PLAIN_WORDS = {"true", "false", "none", "null", "str", "string", "bearer", "basic", MASK.lower()}


def is_secret_name(name: str) -> bool:
    return _SECRET_KEY.search(name[-60:]) is not None


def _is_path(value: str) -> bool:
    """A secret's path is kept, because it decides an action class. Base64 can start with `/` too."""
    is_base64 = len(value) >= 32 and re.fullmatch(r"(?=.*\d)(?=.*[A-Z])[A-Za-z0-9+/=\s]+", value[:200])
    return (value.startswith(("/", "./", "~/", "@/", ".env")) and not is_base64) or "../" in value


@cache
def _keyword_search() -> re2.Set:
    """Finds the patterns whose keywords a text has, in one pass."""
    search = re2.Set.SearchSet()
    for words, _ in _PATTERNS:
        search.Add(words if isinstance(words, str) else "|".join(map(re2.escape, words)))
    search.Compile()
    return search


def find_secrets(text: str) -> list[tuple[int, int]]:
    """The spans to mask, sorted and without overlaps."""
    candidates = _keyword_search().Match(text.lower().encode(errors="replace"))
    if not candidates:
        return []
    spans = sorted(
        match.span(match.lastindex)
        for index in candidates
        for match in compiled(_PATTERNS[index][1], re.IGNORECASE).finditer(text)
        if match.lastindex
        and match[match.lastindex].lower() not in _PLAIN_WORDS
        and not _is_path(match[match.lastindex])
    )
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def masked(text: str, spans: list[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
