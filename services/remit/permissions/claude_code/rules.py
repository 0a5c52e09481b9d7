"""Claude Code's policy: `deny`, then `ask`, then `allow`, then the mode and what needs no rule."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from remit.formats.regexes import regex
from remit.permissions.claude_code import built_in
from remit.permissions.claude_code.paths import OUTSIDE, folder_pattern, path_pattern
from remit.permissions.claude_code.syntax import (
    KIND_OF_TOOL,
    OPERATOR,
    parse_rule,
    powershell_form,
    tool_and_specifier,
)
from remit.permissions.commands import simple_commands
from remit.permissions.documents import Place
from remit.permissions.patterns import ANYTHING, exactly
from remit.permissions.policies import STRICTNESS, Kind, Policy, Request, Rule
from remit.permissions.started_commands import files_run_by
from remit_schemas.manifest import JsonObject
from remit_schemas.rules import RuleDecision

# A rule's text, and where it stands.
Written = tuple[str, Place]

_WRAPPERS = (
    r"(?:timeout(?: -\S+)* \d\S*|time|nice(?: -n ?-?\d+)?|stdbuf(?: -\S+)+|nohup|command|builtin|noglob"
    r"|xargs) (?!-)"
)
_FOR_GRANTS = regex(rf"(?:{_WRAPPERS}|(?:NODE_ENV|LANG|TZ|NO_COLOR|RUST_BACKTRACE|RUST_LOG)=\S* )*+")
_FOR_DENIALS = regex(rf"(?:{_WRAPPERS}|\w+=\S* )*+")
_FILE_TOOLS: dict[str, Kind] = {"Read": "read", "Edit": "edit", "Write": "edit", "MultiEdit": "edit"}
_SCRATCH_FILES = regex(r"(?:Read|Edit)\(//tmp/[\w*-]+\.(?:txt|md|log|jsonl?|diff|patch|csv|png)\)")
_FULL_PATH = regex(r"""(?<=[ "'])/(?!tmp/)[^\s"':*)]+""")
_NAMED_BY = {"Agent": "subagent_type", "Skill": "skill", "Monitor": "command"}


class ClaudePolicy(Policy):
    """Paths are relative to the folder in which the agent is started."""

    def __init__(self, rules: Sequence[Rule], mode: Written, folder: str, hooks: Sequence[str]) -> None:
        super().__init__(rules, folder)
        self.mode, self._hooks = mode, hooks
        stopped = {rule.text for rule in rules if rule.decision != "approved"}
        whole = {rule.text for rule in rules if rule.decision == "approved"}
        self._editor = "Write" if "Edit" in stopped or ("Write" in whole and "Edit" not in whole) else "Edit"

    def started_files(self) -> list[str]:
        return [path for command in self._hooks for path in files_run_by(command)]

    def call_of(self, request: Request) -> tuple[str, JsonObject]:
        kind, subject = request
        if kind == "mcp":
            return f"mcp__{subject.replace('/', '__', 1)}", {}
        if kind == "tool":
            tool, name = tool_and_specifier(subject)
            return tool, {_NAMED_BY[tool]: name} if name and tool in _NAMED_BY else {}
        calls: dict[Kind, tuple[str, JsonObject]] = {
            "shell": ("Bash", {"command": subject}),
            "powershell": ("PowerShell", {"command": subject}),
            "read": ("Read", {"file_path": subject}),
            "edit": (self._editor, {"file_path": subject}),
            "fetch": ("WebFetch", {"url": f"https://{subject}/"}),
            "search": ("WebSearch", {"query": subject}),
        }
        return calls[kind]

    def requests_of(self, tool_name: str, tool_args: JsonObject) -> Sequence[Request]:
        tool = tool_and_specifier(tool_name)[0]
        given = {name: value for name, value in tool_args.items() if isinstance(value, str)}
        if tool.startswith("mcp__"):
            return [Request("mcp", tool.removeprefix("mcp__").replace("__", "/", 1))]
        if tool in ("Bash", "PowerShell") and (line := given.get("command", "").strip()):
            whole = Request(KIND_OF_TOOL[tool], line)
            rule = self.rule_for(whole)
            if rule.place and (rule.decision != "approved" or rule.pattern == exactly(line)):
                return [whole]
            return [whole._replace(subject=command) for command in simple_commands(line)]
        if tool in _FILE_TOOLS and (path := given.get("file_path")):
            request, whole_tool = Request(_FILE_TOOLS[tool], posixpath.normpath(path)), Request("tool", tool)
            return [request, whole_tool] if self.rule_for(whole_tool).decision != "approved" else [request]
        if tool == "WebFetch" and (host := _host_of(given.get("url", ""))):
            return [Request("fetch", host)]
        if tool == "WebSearch":
            return [Request("search", given.get("query", ""))]
        if tool in _NAMED_BY:
            return [Request("tool", f"{tool}({given.get(_NAMED_BY[tool], '')})")]
        return []

    def rule_for(self, request: Request) -> Rule:
        kind, subject = request
        if kind == "powershell":
            return super().rule_for(Request(kind, powershell_form(subject)))
        rule = super().rule_for(request)
        if kind == "tool" and subject.startswith("Monitor(") and rule.decision != "denied":
            # It runs a command, so the rules for commands decide first.
            own = self.rule_for(Request("shell", subject.removeprefix("Monitor(")[:-1]))
            is_decided = own.place and not own.is_mode if own.decision != "approved" else True
            return own if is_decided else rule
        if kind != "shell":
            return rule
        if not rule.place and (inner := _FOR_GRANTS.sub("", subject, 1)) != subject:
            rule = super().rule_for(Request(kind, inner))
        stops = []
        for command in simple_commands(subject) if OPERATOR.search(subject) else [subject]:
            if (inner := _FOR_DENIALS.sub("", command, 1)) != subject:
                stop = super().rule_for(Request(kind, inner))
                stops += [stop] if stop.place and not stop.is_mode else []
            stops += self._file_rules(inner, rule)
        return max([rule, *stops], key=lambda one: (STRICTNESS[one.decision], bool(one.place)))

    def may_stop(self, stop: Rule, grant: Rule) -> bool:
        if grant.kind == "tool":
            return stop.kind in ("shell", "read", "edit") and "Monitor" in grant.text
        if grant.kind != "shell":
            return False
        start, programs = grant.pattern.prefix, (*built_in.READERS, *built_in.WRITERS)
        is_wrapper = _FOR_DENIALS.sub("", command := f"{start.strip()} 1 x", 1) != command
        if stop.kind in ("read", "edit"):
            return is_wrapper or any(name.startswith(start.partition(" ")[0]) for name in programs)
        return is_wrapper and stop.kind == "shell"

    def _file_rules(self, command: str, grant: Rule) -> Iterator[Rule]:
        """A file command obeys the denials of its paths. Outside the project, it needs a grant for them."""
        program = command.partition(" ")[0]
        if program not in built_in.READERS and program not in built_in.WRITERS:
            return
        try:
            operands = [word for word in shlex.split(command)[1:] if word and word[0] != "-"]
        except ValueError:
            return
        is_trusted = grant.pattern == ANYTHING and grant.decision == "approved"
        # Remit does not know where the project is, so a full path that the grant spells out may be inside.
        spelt = tuple(_FULL_PATH.findall(grant.text)) if program in built_in.WRITERS else ()
        for operand in operands[program in built_in.TAKE_A_PATTERN_FIRST :]:
            path = posixpath.normpath(operand)
            path = f"{path}/" if path in ("~", "..") else path
            rule = super().rule_for(Request("read" if program in built_in.READERS else "edit", path))
            if rule.decision == "denied" and not rule.is_mode:
                yield rule
            elif OUTSIDE.matches(path) and not is_trusted and not operand.startswith(spelt):
                yield built_in.OUTSIDE_COMMAND if rule.text in KIND_OF_TOOL else rule


def _host_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removesuffix(".")
    except ValueError:
        return ""


def policy_of(
    allow: Sequence[Written] = (),
    deny: Sequence[Written] = (),
    ask: Sequence[Written] = (),
    mode: Written | None = None,
    *,
    for_one_task: Sequence[Written] = (),
    folders: Sequence[Written] = (),
    limits: Sequence[Rule] = (),
    folder: str = "",
    mode_text: str = "{}",
    mode_note: str = "",
    hooks: Sequence[str] = (),
) -> ClaudePolicy:
    """`for_one_task` are further grants, `folders` are additional ones, and `limits` go before all rules."""
    name, place = mode or ("default", Place(""))
    of_mode = [*built_in.mode_rules(name, mode_text.format(name), place, mode_note)]
    stopped = {text for text, _ in (*deny, *ask)}
    stops = [*limits, *_stops(deny, "denied", stopped), *_stops(ask, "review", stopped)]
    grants = [*_grants([written for written in allow if written[0] not in stopped])]
    grants += map(_for_one_task, _grants([written for written in for_one_task if written[0] not in stopped]))
    unguarded = [rule for rule in grants if rule.kind == "shell" and _is_exact_or_whole(rule)]
    grants = [rule for rule in grants if rule.kind != "shell" or not _is_exact_or_whole(rule)]
    for path, where in folders:
        kinds: tuple[Kind, ...] = ("read", "edit") if name == "acceptEdits" else ("read",)
        text = f"additionalDirectories: {path}"
        grants += [Rule("approved", kind, folder_pattern(path), text, where) for kind in kinds]
    rest = [*unguarded, *built_in.GUARDS, built_in.PROTECTED, built_in.OWN_FOLDER, *grants, *built_in.UNASKED]
    rules = [*stops, *of_mode, *rest] if name in built_in.WITHOUT_PROMPTS else [*stops, *rest, *of_mode]
    if name == "dontAsk":
        rules = [
            replace(of_mode[0], kind=r.kind, pattern=r.pattern) if r.decision == "review" else r
            for r in rules
        ]
    return ClaudePolicy(rules, (name, place), folder, hooks)


def _for_one_task(rule: Rule) -> Rule:
    """Nearly every skill lists the file tools, and means the project's files."""
    if rule.text not in _FILE_TOOLS:
        return rule
    return replace(rule, ceiling="low", note="It is rated low, as it holds only for one task.")


def _is_exact_or_whole(rule: Rule) -> bool:
    return rule.pattern == ANYTHING or all(len(pieces) == 1 for pieces in rule.pattern.wildcards or ())


def _grants(written: Sequence[Written]) -> Iterator[Rule]:
    for text, place in written:
        for kind, pattern in parse_rule(text, restricts=False).matches:
            # Some scratch files, unlike a whole folder, are no new reach.
            is_scratch = _SCRATCH_FILES.fullmatch(text)
            yield Rule("approved", kind, pattern, text, place, "low" if is_scratch else "high")


def _stops(written: Sequence[Written], decision: RuleDecision, stopped: set[str]) -> list[Rule]:
    rules: list[Rule] = []
    for text, place in written:
        tool, specifier = tool_and_specifier(text)
        if tool in ("Read", "Edit") and specifier and specifier.startswith("!"):
            rules = [_carved(rule, tool, specifier[1:], place) for rule in rules]
        elif text in ("Edit", "Write") and not {"Edit", "Write"} <= stopped:
            # The other of the two tools can still change the file.
            rules.append(Rule(decision, "tool", exactly(text), text, place))
        else:
            for kind, pattern in parse_rule(text, restricts=True).matches:
                also: tuple[Kind, ...] = (
                    ("edit",) if (kind, decision) == ("read", "denied") and specifier else ()
                )
                rules += [Rule(decision, each, pattern, text, place) for each in (kind, *also)]
    return rules


def _carved(rule: Rule, tool: str, exception: str, place: Place) -> Rule:
    """`!` takes paths back out of the file's earlier relative rules, unless they stop a whole folder."""
    own_tool, path = tool_and_specifier(rule.text.partition(" with ")[0])
    is_in_reach = path and not path.startswith(("/", "~/")) and not path.endswith(("/", "/**"))
    if own_tool != tool or not is_in_reach or not rule.place or rule.place.file != place.file:
        return rule
    pattern = rule.pattern.without(replace(path_pattern(exception, restricts=False), excluded=None))
    return replace(rule, pattern=pattern, text=f"{rule.text} with !{exception}", place=place)
