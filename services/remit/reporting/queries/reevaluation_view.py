"""The dashboard's view of a re-evaluation."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter

from msgspec.structs import replace

from remit.formats.agent_calls import bare_name
from remit.reporting.bulk import reevaluation_results
from remit.reporting.bulk.reevaluation_results import BREAKDOWNS, ChangeGroup
from remit.reporting.bulk.reevaluation_tables import IS_RECORDED
from remit.reporting.queries.comparisons import WORST_FIRST, proofs_page
from remit.reporting.queries.paging import Where, ids_page, name_test
from remit.reporting.storage.call_tables import decided_call
from remit.reporting.storage.database import Connection
from remit.reporting.storage.receipt_tables import MASKED
from remit_schemas.bulk import Counts, Reevaluation, Transition
from remit_schemas.dashboard import ChangedCall, CoveredCalls, Focus, NameFilter, ReevaluationView, slice_of
from remit_schemas.dashboard_lists import Slice

_BREAKDOWN_ROWS = 8
_UNDECIDED = ("masked", "unknown_tool")


def reevaluation_view(db: Connection, run_number: int, focus: Focus) -> ReevaluationView:
    result = reevaluation_results.load_without_examples(db, run_number)
    covered = _covered(db, run_number)
    known = {key: [row.key for row in _stored(result, key)] for key in BREAKDOWNS}
    known["tool"] += [row.tool for row in covered] + [proof.tool for proof in result.proofs]
    names = {key: NameFilter.of(getattr(focus, key), known[key]) for key in BREAKDOWNS}
    changes, tools = _Changes(db, run_number, result, focus, names), names["tool"]
    witnesses = [witness for witness in result.witnesses if tools.matches(witness.tool_name)]
    of_any_origin = changes.transitions(ignoring="origin")
    calls, occurrences = changes.calls()
    covered = [row for row in covered if tools.matches(row.tool)]
    treatments = Counter[str]()
    for row in covered:
        treatments[_choice_of(row)] += _of_origin(row, focus)
    covered = [r for r in covered if _of_origin(r, focus) and focus.treatment in (None, _choice_of(r))]
    return ReevaluationView(
        result=replace(result, **{f"by_{key}": [] for key in BREAKDOWNS}, proofs=[], witnesses=[]),
        calls=calls,
        breakdowns={
            key: slice_of(changes.transitions(key), focus.pages.get(key, 1), _BREAKDOWN_ROWS)
            for key in BREAKDOWNS
            if any(row.key for row in _stored(result, key))
        },
        proofs=proofs_page([proof for proof in result.proofs if tools.matches(proof.tool)], tools, focus),
        witnesses=slice_of(witnesses, focus.pages.get("witnesses", 1)),
        matrix=changes.transitions(ignoring="cell"),
        origins=Counts(sum(t.recorded for t in of_any_origin), sum(t.generated for t in of_any_origin)),
        occurrences=occurrences,
        purged=changes.purged(occurrences),
        covered=slice_of(covered, focus.pages.get("covered", 1)),
        treatments=treatments,
        proved=Counter[str](proof.result for proof in result.proofs),
    )


class _Changes:
    """The changed calls under a page's filters."""

    def __init__(
        self,
        db: Connection,
        run_number: int,
        result: Reevaluation,
        focus: Focus,
        names: dict[str, NameFilter],
    ) -> None:
        self._db, self._run_number, self._result, self._focus = db, run_number, result, focus
        self._names = {key: name for key, name in names.items() if name.text is not None}
        self._is_recorded = focus.origin and focus.origin == "recorded"
        # In Python 3.11, a `cached_property` has one lock for all instances, and so for all tenants.
        self._groups = cache(partial(reevaluation_results.change_groups, db, run_number))

    def transitions(self, key: str | None = None, ignoring: str = "") -> list[Transition]:
        """The totals, or a breakdown. Unfiltered, they are the result's own, which count purged calls too."""
        tests: dict[str, Callable[[ChangeGroup], bool]] = {}
        if self._focus.before or self._focus.after:
            tests["cell"] = self._is_in_cell
        if self._focus.origin:
            tests["origin"] = lambda group: group.is_recorded == self._is_recorded
        if self._names:
            tests["names"] = lambda group: all(n.matches(getattr(group, k)) for k, n in self._names.items())
        tests.pop(ignoring, None)
        if not tests:
            return _stored(self._result, key)
        groups = [group for group in self._groups() if all(test(group) for test in tests.values())]
        return reevaluation_results.breakdown(groups, attrgetter(key) if key else lambda _: None)

    def calls(self) -> tuple[Slice[ChangedCall], int]:
        """A page of the distinct calls, and how often those of all pages were made."""
        db, table = self._db, "stored_decision_changes"
        where = Where(
            ("run_number = ?", self._run_number),
            ("before_decision = ?", self._focus.before),
            ("after_decision = ?", self._focus.after),
            (f"({IS_RECORDED}) = ?", self._is_recorded),
            *(name_test(BREAKDOWNS[key], name) for key, name in self._names.items()),
        )
        order = f"{WORST_FIRST}, occurrences DESC, call_id"
        page = ids_page(db, "call_id", table, where, order, self._focus.pages.get("calls", 1))
        rows = reevaluation_results.changed_calls(db, self._run_number, page.items)
        calls = [
            ChangedCall(*decided_call(row), repository=repository, occurrences=occurrences)
            for repository, occurrences, *row in rows
        ]
        db.execute(f"SELECT coalesce(sum(occurrences), 0) FROM {table} WHERE {where.sql}", where.values)
        return page.holding(calls), db.fetchall()[0][0]

    def purged(self, kept: int) -> int | None:
        """How many more calls would fit. The result has no figure for two names at once."""
        if not self._result.purged:
            return 0
        if len(self._names) > 1:
            return None
        key = next(iter(self._names), None)
        rows = filter(self._is_in_cell, _stored(self._result, key))
        counted = (row for row in rows if key is None or self._names[key].matches(row.key))
        return max(0, sum(_of_origin(row, self._focus) for row in counted) - kept)

    def _is_in_cell(self, change: ChangeGroup | Transition) -> bool:
        return self._focus.before in (None, change.before) and self._focus.after in (None, change.after)


def _stored(result: Reevaluation, key: str | None) -> list[Transition]:
    rows: list[Transition] = getattr(result, f"by_{key}") if key else result.transitions
    return rows


def _of_origin(row: Transition | CoveredCalls, focus: Focus) -> int:
    return (focus.origin != "generated") * row.recorded + (focus.origin != "recorded") * row.generated


def _choice_of(row: CoveredCalls) -> str:
    return "undecided" if row.treatment in _UNDECIDED else row.treatment


def _covered(db: Connection, run_number: int) -> list[CoveredCalls]:
    """Those that could not be decided come first."""
    rows = db.execute(
        f"SELECT tool_name, json_exists(definition, '{MASKED}'), agent_id, treatment,"
        " sum(if(is_recorded, calls, 0)) AS recorded, sum(if(is_recorded, 0, calls)) AS made_up"
        " FROM covered_calls LEFT JOIN tool_definitions USING (definition_id) WHERE run_number = ?"
        f" GROUP BY 1, 2, 3, 4"
        f" ORDER BY treatment NOT IN {_UNDECIDED}, treatment, recorded + made_up DESC, 1, 2, 3",
        [run_number],
    ).fetchall()
    return [
        CoveredCalls(bare_name(name) if is_placeholder else name, *rest)
        for name, is_placeholder, *rest in rows
    ]
