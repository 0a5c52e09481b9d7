"""The exit statuses of `remit`. Scripts read 1 as a result, so no error may end with it."""

from remit_schemas.preview import RISKS

FAILED = 1
UNUSABLE = 2
CRASHED = 70  # EX_SOFTWARE in sysexits.h
INTERRUPTED = 130  # what a shell reports for Ctrl-C
BROKEN_PIPE = 141  # what a shell reports for SIGPIPE
TERMINATED = 143  # what a shell reports for SIGTERM
OF_VERDICT = {"PASS": 0, "FAIL": FAILED, "INCONCLUSIVE": UNUSABLE}


def of_risk(risk: str, fail_on: str | None) -> int:
    return FAILED if fail_on and RISKS.index(risk) >= RISKS.index(fail_on) else 0
