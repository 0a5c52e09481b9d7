"""The results of the chosen runs over time, for the dashboard's chart."""

from datetime import date, timedelta

from remit.reporting.queries.run_filter import Chosen
from remit.reporting.storage.database import Connection
from remit_schemas.dashboard_lists import Period

_MAX_PERIODS = 60
_MIN_DAYS = 14


def trend(db: Connection, chosen: Chosen, today: date) -> list[Period]:
    """Counts results in periods of equal length. Empty periods stay, so that the time axis is to scale."""
    days = db.execute(
        "SELECT created_at::DATE, result, count(*) FROM chosen WHERE result IS NOT NULL GROUP BY ALL"
    ).fetchall()
    if not days:
        return []
    last = min(max(today, *(day for day, _, _ in days)), chosen.until or date.max)
    first = chosen.since or min(last - timedelta(_MIN_DAYS - 1), *(day for day, _, _ in days))
    span = (last - first).days + 1
    length = -(-span // _MAX_PERIODS)
    periods = [
        Period(last - timedelta(min(back + length, span) - 1), last - timedelta(back), {})
        for back in range(0, span, length)
    ]
    for day, result, count in days:
        counts = periods[(last - day).days // length].counts
        counts[result] = counts.get(result, 0) + count
    return periods[::-1]
