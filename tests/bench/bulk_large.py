"""Re-evaluating ten million stored calls, against one million."""

from statistics import median

from tests.bench.bulk import CALLS, ROUNDS, division, load, reevaluate
from tests.bench.bulk_inputs import payments
from tests.bench.figures import Figure
from tests.bench.release import versions


def measure(folder, count=CALLS):
    _, work_tree = versions(folder)
    load(folder / "small", work_tree, payments(), count)
    load(folder / "large", work_tree, payments(), 10 * count)
    seconds = median(reevaluate(folder / "small", work_tree, payments()).seconds for _ in range(ROUNDS))
    large = reevaluate(folder / "large", work_tree, payments())
    yield Figure(f"{10 * count:,} calls, payments", large.seconds, "s")
    yield Figure("  against a tenth as many", large.seconds / seconds, "x", at_most=11)
    yield from division([large])
