"""The geometry of the charts. Widths are percentages, so a chart fits any screen without scaling text."""

from dataclasses import dataclass

from remit.text import plural
from remit_schemas.dashboard import Mark, Timeline
from remit_schemas.dashboard_lists import Period

PLOT_HEIGHT = 96
# So that one run among thousands can still be seen.
_MIN_SEGMENT_HEIGHT = 3
_MIN_STEPS = 20


@dataclass(frozen=True)
class Segment:
    result: str
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    period: Period
    x: float
    width: float
    label: str
    segments: list[Segment]


def day_text(period: Period) -> str:
    first, last = (f"{day.day} {day:%b %Y}" for day in (period.first_day, period.last_day))
    return first if first == last else f"{first} to {last}"


def total(period: Period) -> int:
    return sum(period.counts.values())


def peak(trend: list[Period]) -> Period:
    return max(trend, key=total)


def bars(trend: list[Period], results: list[str]) -> list[Bar]:
    """`results` are stacked from the axis upwards."""
    slot, tallest, drawn = 100 / len(trend), total(peak(trend)), []
    for position, period in enumerate(trend):
        counts = {result: period.counts[result] for result in results if result in period.counts}
        segments, top = [], float(PLOT_HEIGHT)
        for result, count in counts.items():
            height = max(count / tallest * PLOT_HEIGHT, _MIN_SEGMENT_HEIGHT)
            top -= height
            segments.append(Segment(result, count, round(top, 1), round(height, 1)))
        label = f"{day_text(period)}: {', '.join(f'{n:,} {result}' for result, n in counts.items())}"
        if segments:
            drawn.append(
                Bar(period, round((position + 0.15) * slot, 2), round(0.7 * slot, 2), label, segments)
            )
    return drawn


def step_width(timeline: Timeline) -> float:
    return 100 / max(timeline.steps, _MIN_STEPS)


def mark_text(mark: Mark) -> str:
    where = f"Call {mark.first:,}" if mark.calls == 1 else f"{plural(mark.calls, 'call')} near {mark.first:,}"
    return f"{where}: {plural(mark.violations, 'violation')}" if mark.violations else where


def share(part: int, whole: int) -> float:
    """A percentage of at most 100. If `whole` is 0, any `part` above 0 counts as 100."""
    return round(min(part / whole, 1) * 100, 2) if whole else 100 * bool(part)
