"""The demo's preview, warm through the pipeline and from a cold command."""

from remit.runtime.examples import EXAMPLES, example_job
from tests.bench.baseline import against_baseline
from tests.bench.figures import Figure, percentile, seconds
from tests.cli.test_preview import OPTIONS
from tests.stack import running_stack, submit
from tests.support import remit


def cold(*options, env=None):
    return percentile(
        [seconds(lambda: remit("preview", *options, cwd=EXAMPLES, env=env, child=True)) for _ in range(11)],
        0.5,
    )


def measure(folder):
    yield from against_baseline("small preview, cold command, in process, p50", cold(*OPTIONS), at_most=3.75)
    with running_stack(folder / "previews") as stack:
        key, job = stack.key("bench"), example_job()
        with stack.client(key) as client:

            def through_pipeline():
                assert submit(client, job).json()["status"] == "complete"

            times = [seconds(through_pipeline) for _ in range(220)][20:]
        yield from against_baseline(
            "small preview, warm, HTTP to report, p50", percentile(times, 0.5), at_most=0.75
        )
        yield Figure("small preview, warm, HTTP to report, p95", percentile(times, 0.95) * 1000, "ms")
        served = cold(*OPTIONS, "--server", stack.url, env={"REMIT_API_KEY": key})
        yield from against_baseline(
            "small preview, cold command, through the pipeline, p50", served, at_most=3.75
        )
