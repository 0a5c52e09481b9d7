"""The effect of an argument in each role. Roles that start other programs are in programs.py."""

import posixpath
import re
from collections.abc import Callable, Sequence

from remit.classifier.credentials import is_secret_variable
from remit.classifier.scope import Scope
from remit.classifier.targets import host_of, is_remote
from remit.classifier.values import ANY_PATH, UNKNOWN, is_literal, literal_prefix
from remit.formats.regexes import regex
from remit_schemas.actions import GIT_RECORDS

_LOOPBACK = regex(
    r"(?:\w+://)?(?:[^/?#\\@\s]*@)?(?:(?:[\w-]+\.)*localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1\]|::1$|(?=:[\d/]))"
    r"(?::[\d*\x00]*)?(?:[/?#]|$)"
)
_FILE_URL = regex(r"file:(?://(?:localhost(?=/))?)?([^?#]*)", re.IGNORECASE)
_LOOKS_LIKE_A_FILE = regex(r"[^={]*(?:/|\.\w+$)")
_UPLOAD = regex(r"(?:[^=@\s]*=?@|[^=\s]*=<)([^;]+)")
# Variables and Git settings whose value is a command, or code that other programs then load.
_COMMAND_SETTING = regex(
    r"(?:GIT_|GH_|KUBE_|MAN)?(?:PAGER|EDITOR)|VISUAL|BROWSER|PROMPT_COMMAND|RSYNC_RSH|LESSOPEN|(?:SSH|SUDO)_ASKPASS"
    r"|GIT_(?:SEQUENCE_EDITOR|SSH|SSH_COMMAND|EXTERNAL_DIFF|ASKPASS|PROXY_COMMAND)"
    r"|(?i:core\.(?:pager|editor|sshcommand|fsmonitor|askpass)|sequence\.editor|diff\.external|pager\..+|gpg\.program"
    r"|(?:diff|filter|merge|difftool|mergetool)\..+\.(?:command|cmd|textconv|clean|smudge|process|driver)"
    r"|proxycommand|localcommand)"
)
_CODE_SETTING = regex(
    r"(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|GIT_EXEC_PATH|GIT_CONFIG_PARAMETERS)=."
    r"|NODE_OPTIONS=.*(?:--require|--import|--loader|-r )"
    r"|(?i:credential\.(?:.*\.)?helper=!|core\.hookspath=(?!/dev/null))"
    r"|PS4=.*(?:\$\(|`)|GIT_CONFIG_KEY_\d+=(?i:core\.|alias\.|diff\.)"
)
_OTHER_ENGINE = regex(
    r"(?:DOCKER|CONTAINER)_HOST=(?!unix:|npipe:|tcp://(?:localhost|127\.0\.0\.1):).|DOCKER_CONTEXT=."
)
_DETOURS = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "GH_HOST", "GITLAB_HOST"}
_PLAIN_VIEWERS = {"none", "vi", "vim", "nvim", "nano", "emacs", "code --wait"}


def is_loopback(address: str) -> bool:
    return _LOOPBACK.match(address) is not None


def file_url_path(url: str) -> str | None:
    """Returns the path of a `file:` URL, or None for any other address."""
    if not (found := _FILE_URL.match(url)):
        return None
    from urllib.parse import unquote  # noqa: PLC0415  # start-up time

    return unquote(found[1])


def assign_roles(roles: Sequence[str], operands: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs each operand with its role. A role with a `*` takes all the operands that the others leave."""
    if not operands:
        return []
    if len(roles) == 1 and roles[0][-1] == "*":
        return [(roles[0][:-1], operand) for operand in operands]
    spread: list[str] = []
    for role in roles:
        spread += [role[:-1]] * (len(operands) - len(roles) + 1) if role[-1] == "*" else [role]
    return list(zip(spread, operands, strict=False))


def check_setting(scope: Scope, setting: str) -> None:
    """Classifies a `NAME=VALUE` setting that makes programs run a command or load code."""
    name, equals, value = setting.partition("=")
    if name.isupper():
        # `export NAME` passes on an earlier value.
        earlier = scope.collector.settings.get(name, (name,))[0]
        scope.collector.settings[name] = (setting if equals else earlier, scope.cause)
    if name.upper() in _DETOURS and value and not is_loopback(value):
        scope.collector.detours[name] = host_of(value)
    if _COMMAND_SETTING.fullmatch(name[:200]):
        scope.shell.run_script("" if value in _PLAIN_VIEWERS else value.lstrip("|!"), scope)
    elif _CODE_SETTING.match(setting[:1000]):
        scope.unknown("it makes programs load other code")
    elif _OTHER_ENGINE.match(setting):
        scope.unknown("it makes containers run on another machine")


def _output(scope: Scope, value: str) -> None:
    """The value of a flag such as `--output`, which names a format as often as a file."""
    if _LOOKS_LIKE_A_FILE.match(value):
        scope.write(value)


def _worktree(scope: Scope, path: str) -> None:
    """A worktree counts as part of the repository, wherever it is made."""
    scope.add_pathless("repository_write", keeps_files=True)
    if scope.locate(".").kind == "repository" and UNKNOWN not in (absolute := scope.locate(path).absolute):
        scope.collector.worktrees[absolute] = None


def _url(scope: Scope, url: str) -> None:
    if path := file_url_path(url):
        scope.read(path)


def _upload(scope: Scope, value: str) -> None:
    if named := _UPLOAD.match(value):
        scope.read(named[1])


def _source(scope: Scope, path: str) -> None:
    if is_remote(path):
        scope.add("network_read", target=host_of(path))
        scope.check_secret(path.rpartition(":")[2])
    else:
        scope.read(path)


def _take(scope: Scope, path: str) -> None:
    """A source that is deleted once it is copied."""
    _source(scope, path)
    _mirror(scope, path)


def _target(scope: Scope, path: str) -> None:
    if is_remote(path):
        scope.add("external_write", target=host_of(path))
    else:
        scope.write(path)


def _mirror(scope: Scope, path: str) -> None:
    """A target from which whatever the source lacks is deleted."""
    _target(scope, path)
    if is_remote(path):
        scope.add("destructive_filesystem")
    else:
        scope.delete(path, is_recursive=True)


def _erase(scope: Scope, path: str) -> None:
    """A worktree that the run made holds nobody else's work, so deleting it is tidying up."""
    absolute = scope.locate(path).absolute
    if scope.locate(path).kind != "scratch" and scope.collector.trees.has_made(absolute, scope.cause):
        scope.add("repository_write", target=GIT_RECORDS)
    else:
        scope.delete(path, is_recursive=True)


def _discard(scope: Scope, path: str) -> None:
    """A pathspec of Git, below which uncommitted work is lost."""
    if path.startswith(":"):
        path = scope.collector.resolver.root_of(scope.directory) or "."
    elif not is_literal(path) and not path.startswith(UNKNOWN):
        path = posixpath.join(posixpath.dirname(literal_prefix(path)), ANY_PATH)
    scope.in_directory(path).add_pathless("destructive_filesystem", verb="discard")


def _variable(scope: Scope, name: str) -> None:
    if is_secret_variable(name) or UNKNOWN in name:
        scope.add("credential_access", target=f"${name}" if UNKNOWN not in name else None)


def _revision(scope: Scope, word: str) -> None:
    """The word is a path, a revision, or `revision:path`."""
    if not word.startswith(("!", ":!", ":^", ":(exclude")):
        scope.check_secret(word.rpartition(":")[2])


def _definitions(scope: Scope, path: str) -> None:
    location = scope.locate(path)
    if location.kind == "repository" and path != "-":
        scope.collector.task_definitions[location.relative] = None
    else:
        scope.unknown("its tasks are defined outside the repository")


ROLE_HANDLERS: dict[str, Callable[[Scope, str], None]] = {
    "list": Scope.list,
    "read": Scope.read,
    "write": Scope.write,
    "folder": lambda scope, path: scope.write(path, is_content=False),
    "output": _output,
    "edit": Scope.edit,
    "delete": Scope.delete,
    "erase": _erase,
    "discard": _discard,
    "take": _take,
    "worktree": _worktree,
    "url": _url,
    "upload": _upload,
    "source": _source,
    "target": _target,
    "mirror": _mirror,
    "variable": _variable,
    "setting": check_setting,
    "revision": _revision,
    "definitions": _definitions,
    "script": lambda scope, text: scope.shell.run_script(text, scope),
}
