"""Commands that need no workers, from cold, while no stack runs."""

from statistics import median

from remit.runtime.examples import EXAMPLES
from tests.bench.baseline import against_baseline
from tests.bench.figures import seconds
from tests.support import remit, remit_json

ROUNDS = 5
# One second, on the machine where a small preview's half second is 3.75.
TARGET = 7.5


def measure(folder):
    remit("demo")
    rules = EXAMPLES / "rules.base.yaml"
    pushed = remit_json("rules", "push", rules, "--activate")
    commands = {
        **{
            words: words.split()
            for words in ("rules list", "rules history", "keys list", "repositories list")
        },
        "dead-letters": ["dead-letters"],
        "runs list": ["runs", "list"],
        "runs show --wait": ["runs", "show", pushed["run_id"], "--wait"],
        "sql": ["sql", "SELECT count(*) FROM findings"],
        "export": ["export", folder / "export.duckdb", "--force"],
        "rules activate --dry-run": ["rules", "activate", pushed["hash"], "--dry-run"],
        "rules push": ["rules", "push", rules],
        "keys create": ["keys", "create", "--tenant", "local"],
    }
    for name, arguments in commands.items():
        times = [seconds(lambda: remit(*arguments, child=True)) for _ in range(ROUNDS)]  # noqa: B023  # called at once
        yield from against_baseline(f"{name}, cold, p50", median(times), at_most=TARGET)
