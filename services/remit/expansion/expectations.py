"""Findings about what a pack's tests, and the rows of traces, expect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import UNSET, Struct
from msgspec.structs import replace

from remit.formats.json_text import canonical
from remit.formats.manifest import tools_by_name
from remit.rules.evaluator import Evaluator
from remit.rules.findings import digest, digest_of_many, finding
from remit.rules.pack_tests import decide_call, outcome_text, run_tests
from remit.text import named, plural, quote, quote_some
from remit_schemas.messages import ValidPreview
from remit_schemas.preview import Finding, Scenario
from remit_schemas.rules import STRICTNESS, Decision, Outcome, PackTest

_Call = PackTest | Scenario
_NAMES_SHOWN = 5


class _Missed(Struct):
    """Calls that miss in the same way. A trace may have millions, so only the first keep their `names`."""

    outcome: Outcome
    count: int = 0
    names: list[str] = []
    # The digest of each call, in 16 bytes, by its first byte.
    calls: dict[int, bytearray] = {}

    def add(self, name: str, call: _Call) -> None:
        self.count += 1
        self.names += [name] * (self.count <= _NAMES_SHOWN)
        key = bytes.fromhex(digest(_call_key(call)))
        self.calls.setdefault(key[0], bytearray()).extend(key)

    def named(self, noun: str) -> str:
        more = self.count - len(self.names)
        return named(noun, self.names) + f" and {more:,} more" * bool(more)

    def digests(self) -> Iterator[str]:
        """In order, and each once."""
        for _, keys in sorted(self.calls.items()):
            yield from sorted(set(keys.hex(" ", 16).split()))


class Expectations:
    """Both sides decide these calls here, since batches carry neither tests nor expectations."""

    def __init__(self, job: ValidPreview) -> None:
        self._job = job
        self._base, self._head = (Evaluator(side.manifest, side.pack) for side in (job.base, job.head))
        self._old, self._new = (side.pack.tests if side.pack else [] for side in (job.base, job.head))
        self._old_tools, self._tools = (tools_by_name(side.manifest) for side in (job.base, job.head))

    def findings(self) -> list[Finding]:
        results = run_tests(self._new, self._head) if self._job.has_real_tools else ()
        tests = [(each.test.name, each.test, each.test.expect) for each in results if each.result == "missed"]
        rows = ((row.id, row, row.expect) for row in self._job.recorded if row.expect is not UNSET)
        return [*self._misses("test", tests), *self._misses("trace row", rows), *self._lost_tests()]

    def warnings(self) -> Iterator[str]:
        """Tests that are skipped at base too are those of other manifests, and no news."""
        if self._new and not self._job.has_real_tools:
            yield f"The pack has {plural(len(self._new), 'test')}; pass `--manifest` to run tests."
            return
        known = {(test.name, test.tool_name) for test in self._old if test.tool_name not in self._old_tools}
        unknown = (test for test in self._new if (test.name, test.tool_name) not in known)
        if skipped := [t for t in unknown if t.tool_name not in self._tools and t.expect != "missing_tool"]:
            tools = quote_some(sorted({test.tool_name for test in skipped}))
            tests = named("test", [test.name for test in skipped])
            yield f"Skipped the {tests}, as the manifest lacks {tools}."

    def _misses(self, noun: str, calls: Iterable[tuple[str, _Call, Decision]]) -> Iterator[Finding]:
        """Calls that miss in the same way make one finding."""
        groups: dict[tuple[str, Decision, Decision, object], _Missed] = {}
        for name, call, expected in calls:
            if (after := decide_call(self._head, call)).decision != expected:
                before = decide_call(self._base, call).decision
                key = (call.tool_name, expected, before, (after.decision, after.rule, after.cause))
                groups.setdefault(key, _Missed(after)).add(name, call)
        for (tool, expected, before, _), missed in groups.items():
            after = missed.outcome
            at_base = "Base met that" if before == expected else f"Base missed that too, with `{before}`"
            message = (
                f"{quote(tool)} should give `{expected}` for the {missed.named(noun)}, "
                f"but gives {outcome_text(after)}. {at_base}."
            )
            found = finding("expectation_missed", tool, message, "Mend the rules, or else the `expect`.")
            found.id = digest_of_many(missed.digests(), expected, after.decision)
            is_newly_approved = after.decision == "approved" != before
            yield replace(found, severity="high" if is_newly_approved else found.severity, count=missed.count)

    def _lost_tests(self) -> Iterator[Finding]:
        """The tests of base whose call and expectation no test of head has, under whatever name."""
        by_call = {_call_key(test): test for test in self._new}
        by_name = {test.name: test for test in self._new}
        kept = {(_call_key(test), test.expect) for test in self._new}
        groups: defaultdict[tuple[str, str, str], list[tuple[str, str]]] = defaultdict(list)
        for test in self._old:
            if (_call_key(test), test.expect) not in kept:
                new = by_call.get(_call_key(test)) or by_name.get(test.name)
                kind, change = self._change(test, new)
                cause = digest([each and (_call_key(each), each.expect) for each in (test, new)])
                groups[kind, test.tool_name, change].append((test.name, cause))
        for (kind, tool, change), lost in groups.items():
            names = [name for name, _ in lost]
            found = finding(
                kind,
                tool,
                f"{quote(tool)}: the {named('test', names)} {'were' if names[1:] else 'was'} {change}.",
            )
            yield replace(found, count=len(lost), id=digest(sorted(cause for _, cause in lost)))

    def _change(self, old: PackTest, new: PackTest | None) -> tuple[str, str]:
        if new is None:
            change = f"removed, so nothing expects `{old.expect}` any more"
        elif new.expect != old.expect:
            change = f"changed to expect `{new.expect}` instead of `{old.expect}`"
        else:
            change = "changed to another call"
        is_weaker = STRICTNESS[new.expect if new else "approved"] < STRICTNESS[old.expect]
        if self._job.has_real_tools:
            after = decide_call(self._head, old)
            if STRICTNESS[after.decision] < STRICTNESS[old.expect]:
                return "test_weakened", f"{change}; the former call gets {outcome_text(after)}"
            is_weaker = is_weaker and old.tool_name in self._tools
        return "test_weakened" if is_weaker else "test_changed", change


def _call_key(test: _Call) -> bytes:
    return canonical([test.tool_name, test.tool_args, test.context, test.agent_id])
