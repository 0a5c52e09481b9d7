"""Decides the stored calls of a re-evaluation at base and at head."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

import msgspec

from remit.formats.dropped_fields import with_dropped_optional
from remit.formats.packed_chunks import decompress, decompress_rules
from remit.rules.comparison import Change, PolicyComparison, ToolComparison
from remit_schemas.manifest import JsonObject
from remit_schemas.messages import CallChunk, ChunkDecided, ChunkRules, Definition, PackedChunks

_CALLS = msgspec.json.Decoder(list[tuple[int, int, str | None, JsonObject, JsonObject]])
_RUNS_KEPT = 8

_FindChange = Callable[[JsonObject, str | None, JsonObject], Change | None]


class _Comparisons:
    """What a run's earlier chunks have compiled. It is found by content, so it can never alter a result."""

    def __init__(self) -> None:
        self._policies: dict[bytes, PolicyComparison] = {}
        self._tools: dict[tuple[bytes, PolicyComparison], ToolComparison] = {}

    def of(self, definition: Definition, rules: ChunkRules) -> _FindChange:
        if not definition.tool or definition.tool["name"] != definition.tool_name:
            return lambda *_: None  # `missing_tool` on both sides
        policy = self._policy(definition.tool.get("policy_id"), rules)
        if (key := (msgspec.json.encode(definition), policy)) not in self._tools:
            tool = with_dropped_optional(definition.tool)
            self._tools[key] = ToolComparison(tool, definition.agent_id, policy)
        return self._tools[key].change

    def _policy(self, policy_id: str | None, rules: ChunkRules) -> PolicyComparison:
        sides = [pack and [pack.policies.get(policy_id or "")] for pack in (rules.base, rules.head)]
        if (key := msgspec.json.encode([policy_id, sides])) not in self._policies:
            self._policies[key] = PolicyComparison(policy_id, rules.base, rules.head)
        return self._policies[key]


@lru_cache(maxsize=_RUNS_KEPT)
def _comparisons(_tenant: str, _run_id: str) -> _Comparisons:
    return _Comparisons()


def reevaluate(message: PackedChunks | CallChunk) -> ChunkDecided:
    texts: Iterable[bytes | msgspec.Raw]
    if isinstance(message, CallChunk):
        rules = ChunkRules(message.base, message.head, message.definitions)
        indexes, texts = [message.index], [message.calls]
    else:
        rules = decompress_rules(message.rules)
        indexes, texts = list(message.calls), map(decompress, message.calls.values())
    kept = _comparisons(message.run.tenant, message.run.id)
    finders = {number: kept.of(definition, rules) for number, definition in rules.definitions.items()}
    changed: defaultdict[Change, list[int]] = defaultdict(list)
    for text in texts:
        for call_id, number, agent_id, arguments, context in _CALLS.decode(text):
            if change := finders[number](arguments, agent_id, context):
                changed[change].append(call_id)
    positions = {outcome: n for n, outcome in enumerate(dict.fromkeys(chain(*changed)))}
    groups = [(positions[before], positions[after], ids) for (before, after), ids in changed.items()]
    policy_ids = {number: (each.tool or {}).get("policy_id") for number, each in rules.definitions.items()}
    if isinstance(message, CallChunk):
        changes = [(call_id, before, after) for before, after, ids in groups for call_id in ids]
        return ChunkDecided(message.run, message.index, list(positions), sorted(changes), policy_ids)
    return ChunkDecided(message.run, indexes[0], list(positions), [], policy_ids, indexes[1:], groups)
