"""Visiting every command that a script may run, with its directory, variables and input. Nothing is run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

from msgspec.structs import replace

from remit.classifier import catalogue
from remit.classifier.collector import EffectCollector
from remit.classifier.programs import Programs
from remit.classifier.questions import NotedFiles
from remit.classifier.roles import check_setting
from remit.classifier.scope import Scope
from remit.classifier.shell import syntax, texts
from remit.classifier.shell.builtins import BUILTINS, earlier_exports, note_exports, with_parameters
from remit.classifier.shell.certainty import is_certain
from remit.classifier.shell.expansion import CHARACTERS_PER_STEP, expand_value, expand_words
from remit.classifier.shell.fast_path import parse_simple
from remit.classifier.shell.flow import branching, run_and_or, run_choice, run_loop, until_return
from remit.classifier.shell.state import State, deduplicate
from remit.classifier.shell.syntax import Command, Statement
from remit.classifier.shell.variables import after_return, with_defaults, with_parameters_of
from remit.classifier.sources import FileSource
from remit.classifier.values import UNKNOWN, is_literal
from remit.formats.regexes import regex
from remit_schemas import limits

_STEPS_OF_A_BODY = 10
_JUMPS = {"break", "continue", "return", "exit"}
_BUILTIN_PREFIXES = {"builtin", "command", "time"}
_UNKNOWN_STATE = State(UNKNOWN)
_VARIABLE = regex(r"\$\{?([A-Za-z_]\w*)")


class LimitExceededError(Exception):
    """A command takes too much work to classify. The message names the limit."""


class ScriptWalker:
    """Walks the script of one call, and records its effects in the collector."""

    def __init__(self, collector: EffectCollector, programs: Programs) -> None:
        self._collector, self._programs, self.asked = collector, programs, collector.memory.asked
        self.files: FileSource = NotedFiles(programs.files, self.asked)
        self._depth = self._steps = 0
        # The steps of tasks and scripts are counted apart, so that they cannot use up the command's.
        self._body_steps = 0
        self._printed: list[str] = []
        self._printed_by_body: dict[object, str] = {}
        self._traps: list[tuple[str, Scope]] = []
        # The state that the running program passes on to any shell that it starts.
        self._environment = _UNKNOWN_STATE
        # The states after a sourced script, and at each `exit` of a task or script.
        self._sourced: list[State] = []
        self._exits: list[State] = []
        # Where they are known: the last command's exact output, and the next one's input from a pipe.
        self._exact_output: str | None = None
        self._exact_input: str | None = None
        # In a script that does not parse, an `exit` may have lost the condition around it.
        self._is_misread = False
        self.is_branching = False
        self.jumps: list[State] = []

    def run_call(self, command: str, scope: Scope, directories: tuple[str, ...]) -> tuple[str, ...]:
        """Walks a command from each of the directories, and returns those in which it may end."""
        states = self._run_shell(command, [*map(State, directories)], scope)
        return (states[0].directory,) if len(states) == 1 else tuple({s.directory: None for s in states})

    def environment(self) -> dict[str, str]:
        state = self._environment
        return {name: state.variables[name] for name in sorted(state.exported) if name in state.variables}

    def export(self, name: str, value: str) -> None:
        state = self._environment
        self._environment = replace(state.assign({name: value}), exported=state.exported | {name})

    def run_script(self, text: str, scope: Scope, arguments: Sequence[str] = ()) -> None:
        parent = self._environment
        state = State(scope.directory, self.environment(), parent.exported, parent.functions)
        printed, self._printed = self._printed, []
        self._run_shell(text, [with_parameters(state, list(arguments)) if arguments else state], scope)
        self._environment, self._printed = parent, printed

    def run_body(
        self, text: str, scope: Scope, words: Sequence[str] = (), variables: Mapping[str, str] = {}
    ) -> str:
        passed = self.environment() | dict(variables)
        key = (text, *words, scope.directory, scope.is_own, *passed.items())
        if scope.origin and not scope.origin.visit(key):
            return self._printed_by_body.get(key, UNKNOWN)
        name = {"0": words[0], "BASH_SOURCE": words[0]} if words else {}
        certain = frozenset(name for name, value in passed.items() if is_literal(value))
        state = State(scope.directory, passed | name, frozenset(passed), certain=certain)
        states = [with_parameters(state, list(words[1:]), is_certain=True)]
        # The agent's shell may or may not have kept what an earlier call exported.
        if earlier := earlier_exports(sorted({*_VARIABLE.findall(text)} - passed.keys()), scope):
            states.append(states[0].assign(earlier))
        printed: set[str] = set()
        with self.within_limits(scope):
            for setting in variables.items():
                check_setting(scope, "=".join(setting))
            self._run_shell(text, states, scope)
            printed = set(self._printed) - {""}
        return self._printed_by_body.setdefault(key, printed.pop() if len(printed) == 1 else UNKNOWN)

    def source_body(self, text: str, scope: Scope, words: Sequence[str]) -> None:
        before, sourced = self._environment, self._sourced
        state = before.assign({"BASH_SOURCE": words[0]})
        state = with_parameters(state, list(words[1:])) if words[1:] else state
        ends = [replace(before, certain=frozenset())]
        with self.within_limits(scope):
            ends = until_return(self, lambda: self._run_text(text, [state], scope, is_body=True))
        restored = {"BASH_SOURCE": before.variables.get("BASH_SOURCE", UNKNOWN)}
        ends = [with_parameters_of(before, end) if words[1:] else end for end in ends]
        self._sourced = sourced + [end.assign(restored) for end in ends]

    @contextmanager
    def within_limits(self, scope: Scope) -> Iterator[None]:
        saved = self._depth, self._printed, self._traps, self._environment, self.is_branching, self.jumps
        is_outermost, steps = self._body_steps >= 0, self._steps
        if is_outermost:
            self._steps, self._body_steps = self._body_steps, -1
        self._printed = []
        try:
            yield
        except LimitExceededError as error:
            scope.unknown(f"it passes the limit of {error}", verb="agent_code", target=scope.file)
        finally:
            self._depth, self._printed, self._traps, self._environment, self.is_branching, self.jumps = saved
            if is_outermost:
                self._steps, self._body_steps = steps, self._steps

    def run_program(self, words: Sequence[str], scope: Scope, language: str | None = None) -> str:
        self._enter(len(words))
        printed = self._programs.run(words, scope, language)
        self._depth -= 1
        return printed

    def capture(self, node: Statement, state: State, scope: Scope) -> str:
        return self._output(node, [state], scope)

    def count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > limits.COMMAND_STEPS:
            raise LimitExceededError(f"{limits.COMMAND_STEPS:,} steps")

    def _enter(self, size: int) -> None:
        self._depth += 1
        if self._depth > limits.COMMAND_NESTING:
            raise LimitExceededError(f"{limits.COMMAND_NESTING} levels of nesting")
        self.count_steps(1 + size // 8)

    def _run_shell(self, text: str, states: list[State], scope: Scope) -> list[State]:
        outer = self._traps, self.jumps, self._exits
        self._traps, self.jumps, self._exits = [], [], []
        ends = self._run_text(text, states, scope, is_body=scope.origin is not None)
        while self._traps:
            trap, trap_scope = self._traps.pop()
            # A trap may run at any point, so no variable is certain in it.
            reached = deduplicate([replace(s, certain=frozenset()) for s in ends + self._exits or states])
            self._run_text(trap, reached, trap_scope)
        self._traps, self.jumps, self._exits = outer
        return ends

    def _run_text(
        self, text: str, states: list[State], scope: Scope, *, is_body: bool = False
    ) -> list[State]:
        self.count_steps(_STEPS_OF_A_BODY if is_body else 0)
        self._steps += len(text) // 64
        if UNKNOWN in text and self._depth:
            is_given = scope.origin and scope.origin.was_given(text)
            (scope.as_agents() if is_given else scope).unknown("part of the script that it runs is computed")
            text = text.replace(UNKNOWN, "${_}")
            states = [replace(state, certain=frozenset()) for state in states]
        node = (_parse_body if is_body else _parse)(text, self._depth)
        if scope.origin and isinstance(node, syntax.Sequence):
            self._is_misread |= any(isinstance(step, syntax.Unreadable) for step in node.steps[-1:])
        return self.nested(node, states, scope)

    def nested(self, node: Statement, states: list[State], scope: Scope) -> list[State]:
        self._enter(0)
        states = self.run(node, states, scope)
        self._depth -= 1
        return states

    def _output(self, node: Statement, states: list[State], scope: Scope) -> str:
        outer, self._printed = self._printed, []
        self.nested(node, states, scope)
        printed, self._printed = set(self._printed) - {""}, outer
        return printed.pop() if len(printed) == 1 else UNKNOWN

    def run(self, node: Statement, states: list[State], scope: Scope) -> list[State]:
        if not states:
            return states
        if type(node) is Command and len(states) == 1:
            return self._command(node, states[0], scope)
        match node:
            case Command():
                with branching(self):
                    return deduplicate([end for state in states for end in self._command(node, state, scope)])
            case syntax.Sequence():
                for step in node.steps:
                    states = self.run(step, states, scope)
            case syntax.AndOr():
                return run_and_or(self, node, states, scope)
            case syntax.Pipeline():
                exact = None
                for step in node.steps:
                    is_command = type(step) is Command
                    self._exact_input = exact if is_command else None
                    scope = replace(scope, stdin=self._output(step, states, scope), is_piped=True)
                    exact = self._exact_output if is_command else None
                self._printed.append(scope.stdin)
            case syntax.Subshell():
                self.nested(node.body, states, scope)
            case syntax.Choice():
                return run_choice(self, node, states, scope)
            case syntax.Loop():
                return deduplicate([end for state in states for end in run_loop(self, node, state, scope)])
            case syntax.Redirected():
                redirects = node.redirects
                scopes = [self._redirect(redirects, s, replace(scope, directory=s.directory)) for s in states]
                return self.nested(node.body, states, scopes[0])
            case syntax.Function():
                # In a persistent shell, a later call of the program of this name would run the body.
                if not scope.is_own and catalogue.find(node.name):
                    with branching(self):
                        self.nested(node.body, states, scope)
                return [replace(s, functions=s.functions | {node.name: node.body}) for s in states]
            case syntax.Unreadable():
                verb = "agent_code" if scope.origin else "program"
                replace(scope, cause=scope.cite(node.text)).unknown(node.reason, verb=verb)
                return [replace(state, certain=frozenset()) for state in states]
        return states

    def _command(self, node: Command, state: State, outer: Scope) -> list[State]:
        origin, piped, self._exact_input = outer.origin, self._exact_input, None
        cause = origin.cause(node.text) if origin else node.text
        scope = Scope(
            self._collector,
            self,
            cause,
            state.directory,
            outer.stdin,
            outer.is_piped,
            outer.is_searching,
            False,
            origin,
        )
        # A loop repeats the work on a long command, and every change of state copies the state.
        if (size := len(node.text) + state.size) >= CHARACTERS_PER_STEP:
            self.count_steps(size // CHARACTERS_PER_STEP)
        words = expand_words(node.words, state, scope)
        outputs: list[texts.Destination] = []
        if node.redirects:
            prints = not texts.PRINTERS.isdisjoint(words[:1])
            scope = self._redirect(node.redirects, state, scope, outputs if prints else None)
        if state.certain and ("((" in node.text or ":=" in node.text or words[:1] == ["let"]):
            # Arithmetic can assign.
            state = replace(state, certain=frozenset(n for n in state.certain if n not in node.text))
        inner = state
        for assignment in node.assignments:
            self.count_steps(1 + inner.size // CHARACTERS_PER_STEP)
            value = expand_value(assignment.value, inner, scope)
            value = inner.variables.get(assignment.name, UNKNOWN) + value if assignment.appends else value
            check_setting(scope, f"{assignment.name}={value}")
            is_sure = origin is not None and not assignment.appends and is_certain(assignment.value, inner)
            inner = inner.assign({assignment.name: value}, is_certain=is_sure)
        self._exact_output = None
        if not words:
            self._printed.append(UNKNOWN if node.redirects else "")
            return [inner]
        is_shown = origin is not None and is_literal(words[0]) and origin.is_own
        if not isinstance(name := node.words[0], str) and not _is_plain_path(name) and not is_shown:
            scope.unknown("the name of the program is computed")
            if origin and words[0] == UNKNOWN and words[1:] and _is_unset_prefix(name, state):
                del words[0]
        while words[0] in _BUILTIN_PREFIXES and words[1:] and (words[1] in BUILTINS or words[1] == "eval"):
            del words[0]
        if node.assignments:
            names = [assignment.name for assignment in node.assignments]
            if words[0] in ("export", "declare", "typeset", "local", "readonly"):
                exports = words[0] == "export" or "-x" in words
                state = replace(inner, exported=inner.exported.union(names)) if exports else inner
                note_exports(names if exports else [], state, scope)
                return BUILTINS[words[0]]([*words, "_"], state, scope)
            inner = replace(inner, exported=inner.exported.union(names))
        if words[0] not in texts.PRINTERS or words[0] in state.functions:
            ends = self._dispatch(node, words, state, inner, scope)
            self._exact_output = None
            return ends
        reads = [redirect.operator for redirect in node.redirects if redirect.operator[0] == "<"]
        stdin = (scope.stdin if reads == ["<<"] else None) if reads else piped
        text = texts.exact_output(words, stdin)
        copies = texts.tee_destinations(words, scope) if words[0] == "tee" else []
        ends = self._dispatch(node, words, state, inner, scope)
        if text is not None and (copies or outputs) and not self.is_branching and not scope.is_searching:
            texts.note_output(text, copies + (outputs if len(outputs) == 1 else []), scope)
        self._exact_output = None if outputs else text
        return ends

    def _dispatch(
        self, node: Command, words: list[str], state: State, inner: State, scope: Scope
    ) -> list[State]:
        """`inner` is `state` plus the assignments that precede the command."""
        name = words[0]
        if name in state.functions:
            # The function is hidden from its body, so it can wrap a program of its name and cannot recurse.
            others = {other: body for other, body in state.functions.items() if other != name}
            is_sure = scope.origin is not None and all(is_certain(word, state) for word in node.words)
            called = with_parameters(replace(inner, functions=others), words[1:], is_certain=is_sure)
            ends = until_return(self, lambda: self.nested(state.functions[name], [called], scope))
            return [after_return(end, state) for end in ends]
        if name in BUILTINS:
            self.count_steps(1 + len(words) // 8)
            return BUILTINS[name](words, state, scope)
        if name == "eval":
            return self._run_text(" ".join(words[1:]), [inner], scope)
        if name == "trap":
            self._traps += [(word, scope) for word in words[1:-1] if not word.startswith("-")][:1]
            return [state]
        if name in _JUMPS and scope.origin:
            (self._exits if name == "exit" else self.jumps).append(state)
            return [] if name == "exit" and not self._is_misread else [state]
        if name in ("source", "."):
            self._environment, self._sourced = inner, []
            self.run_program(words, scope)
            sourced, self._sourced = deduplicate(self._sourced), []
            return sourced or [replace(state, certain=frozenset())]
        if name == ":" and scope.origin:
            return [with_defaults(node, state, scope)]
        self._environment = inner
        self._printed.append(self.run_program(words, scope))
        return [state.assign({words[2]: UNKNOWN}) if words[:2] == ["printf", "-v"] and words[2:] else state]

    def _redirect(
        self,
        redirects: list[syntax.Redirect],
        state: State,
        scope: Scope,
        outputs: list[texts.Destination] | None = None,
    ) -> Scope:
        """Adds the files that get the standard output to `outputs`."""
        for redirect in redirects:
            self.count_steps(1)
            if redirect.operator == "<<":
                scope = replace(scope, stdin=expand_value(redirect.target, state, scope), is_piped=False)
                continue
            own = replace(scope, cause=scope.cite(redirect.text))
            for target in expand_words([redirect.target], state, own):
                if redirect.operator in (">&", "<&") and (target.rstrip("-").isdigit() or target == "-"):
                    continue
                if redirect.operator.startswith("<"):
                    own.read(target)
                    if target.startswith(("/dev/tcp/", "/dev/udp/")):
                        own.add("network_read")
                    scope = replace(scope, stdin=UNKNOWN, is_piped=True)
                else:
                    if outputs is not None and redirect.text.startswith((">", "1>")):
                        outputs.append(texts.destination(target, redirect.operator == ">>", scope))
                    own.write(target)
        return scope


def _parse(text: str, depth: int) -> Statement:
    if len(text) <= limits.COMMAND_CHARACTERS and (plain := parse_simple(text)):
        return plain
    # Loading tree-sitter's grammar takes 12 ms, and a run may never need it.
    from remit.classifier.shell.parsing import parse_script  # noqa: PLC0415  # start-up time

    return parse_script(text, depth)


# A run starts the same few tasks again and again.
_parse_body = lru_cache(maxsize=256)(_parse)


def _is_unset_prefix(word: tuple[object, ...], state: State) -> bool:
    """Whether it is like `$SUDO`, which vanishes unless the environment sets it. `$_` is any value."""
    part = word[0]
    return (
        isinstance(part, syntax.Variable) and not part.is_quoted and part.name not in ("_", *state.variables)
    )


def _is_plain_path(word: tuple[object, ...]) -> bool:
    """Whether only the folder is computed, as in `~/bin/x` or `$VENV/bin/x`."""
    last = word[-1]
    return (isinstance(last, str) and "/" in last) or (isinstance(last, syntax.Variable) and last.name == "@")
