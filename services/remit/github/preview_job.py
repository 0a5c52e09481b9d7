"""The Action's preview: from the event to the summary, the comment and the outputs."""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from remit import exit_status
from remit.errors import InputError, UnavailableError, usage_error
from remit.formats.spools import collected
from remit.github import runner
from remit.github.annotations import annotate_findings
from remit.github.api import GitHub, GitHubError
from remit.github.checking import run_check
from remit.github.comment import PreviewComment
from remit.github.event import Context
from remit.github.oidc import credential_for
from remit.github.preview_result import PreviewResult
from remit.github.review_state import ReviewState, label_starts_run, read_review_state
from remit.github.sides import SideReader, Sides
from remit.github.subject import read_subject
from remit.render import markdown
from remit.render.preview import preview_text
from remit.render.settings import changed_files
from remit.render.terminal import Terminal
from remit.reporting.identity import unmatched_warnings
from remit.runtime.jobs import run_preview
from remit.text import filled_lines, quote
from remit_schemas.preview import RISKS, DecidedScenario


@dataclass(frozen=True)
class PreviewAction:
    """The Action's inputs. An empty one was not set."""

    vault_url: str
    vault_api_key: str
    authority_path: str
    rules_path: str
    trace_path: str
    dashboard_url: str
    fail_on: str
    github_token: str
    comment_author: str
    pull_request: str = ""
    status: str = ""

    def run(self) -> int:
        if self.fail_on not in ("", *RISKS[1:]):
            raise usage_error(f"`fail-on` is {quote(self.fail_on)}; use `low`, `medium` or `high`")
        if self.dashboard_url and not re.fullmatch(r"https?://[^\s<>()\\]{1,1000}", self.dashboard_url):
            raise usage_error("`dashboard-url` is no address; write it like `https://remit.example.com`")
        return run_check(
            self._check, self.github_token, self.pull_request, self.status, is_gate=bool(self.fail_on)
        )

    def _check(self, context: Context, github: GitHub) -> int:
        commits = context.commits()
        if commits is None:
            reason = f"The event {quote(context.event_name)} is about no pull request or merge group."
            _report_no_preview("skipped", [reason, "To name one, set `pull-request`."])
            return 0
        base, head = commits
        tip = _tip(context, github, base, head)
        try:
            sides = SideReader(context, github, base, head, tip).read(
                self.authority_path, self.rules_path, filled_lines(self.trace_path)
            )
        except GitHubError as error:
            raise UnavailableError(
                f"The base cannot be read: {error}. `github-token` needs `contents: read`."
            ) from None
        number = context.pull_request_number()
        comment = None
        if number is not None:
            comment = PreviewComment(github, number, sides.comment_key, self.comment_author)
        return self._preview(context, github, sides, comment)

    def _preview(self, context: Context, github: GitHub, sides: Sides, comment: PreviewComment | None) -> int:
        fails, pull = sides.is_error and bool(self.fail_on), context.event.pull_request
        # A merge queue reads the comment of its pull request, and never writes it.
        head = pull.head.sha if pull else None
        if sides.skipped:
            what = "The manifest's preview" if sides.job else "The preview"
            runner.annotate("error" if fails else "warning", f"{what} was skipped. {sides.skipped[0]}")
        if sides.job is None:
            _publish(comment, head, _report_no_preview("skipped", sides.skipped), may_add=False)
            return int(fails)
        state = read_review_state(github, comment, head) if comment else ReviewState()
        sides.job.accept = sorted(state.accepted_by)
        credential = credential_for(self.vault_url, self.vault_api_key, context)
        try:
            report = run_preview(sides.job, server=self.vault_url if credential else None, key=credential)
        except (InputError, UnavailableError) as error:
            reasons = [*str(error).splitlines(), *([self._server_advice()] if credential else [])]
            runner.annotate("error", f"The preview failed: {'. '.join(reasons)}")
            # The comment is not masked as a log is, and the server's address may be a secret.
            _report_no_preview("failed", reasons)
            notice = markdown.notice("Authority preview: failed", ["See the job's summary."])
            _publish(comment, head, notice, may_add=False)
            return exit_status.UNUSABLE
        for warning in sides.warnings:
            runner.annotate("warning", warning)
        # Nobody typed these ids, and the comment counts the findings that are gone.
        stale = unmatched_warnings(report.findings, sides.job.accept)
        report.warnings = sides.warnings + [warning for warning in report.warnings if warning not in stale]
        # The file may become an artifact, and a key that can also read gets recorded values.
        report.scenarios = collected(
            DecidedScenario,
            (replace(s, tool_args={}, context={}) if s.source == "history" else s for s in report.scenarios),
        )
        open_risk = report.open_risk()
        advice = state.advice(label_starts_run=label_starts_run(context)) if open_risk != "none" else ""
        result = PreviewResult(
            report,
            sides,
            state.review(report.findings),
            advice,
            files_url=f"{context.server_url}/{context.repository}/blob/{sides.commit}",
            dashboard_url=self.dashboard_url if credential else None,
        )
        runner.set_outputs(result.write_outputs(runner.results_folder()))
        runner.log(preview_text(report, Terminal()))
        runner.summarise(result.summary())
        if status := exit_status.of_risk(open_risk, self.fail_on):
            runner.annotate(
                "error", f"The open risk is {open_risk}, and `fail-on` is {self.fail_on}. {advice}"
            )
        if head:
            # Most pull requests leave the settings alone, and need no comment that says so.
            has_news = bool(report.manifests.head or report.findings or changed_files(report.settings))
            _publish(comment, head, result.comment(head), may_add=has_news)
        annotate_findings(report, self.fail_on)
        return status or int(fails)

    def _server_advice(self) -> str:
        access = "`remit repositories list` has this repository"
        if self.vault_api_key:
            access = "`vault-api-key` is a `submit` key that is not revoked"
        return (
            f"Check that `vault-url` is the server's URL, and that {access}. "
            "Unless the repository has its own pack, the tenant needs an active pack (`remit rules list`)."
        )


def _tip(context: Context, github: GitHub, base: str, head: str) -> str:
    # A merge group's parent is what the tip will be when the group is merged.
    if context.event.merge_group:
        return base
    subject = read_subject(context, github, base, head)
    # After a squash or a rebase, the tip has the change, which would seem to widen nothing.
    return subject.base if subject.pull and subject.pull.merged_at else subject.tip


def _publish(comment: PreviewComment | None, head: str | None, text: str, *, may_add: bool) -> None:
    """Without a report, an earlier comment is still replaced, since it describes an older head."""
    if comment is None or head is None:
        return
    try:
        if not comment.publish(head, text, may_add=may_add):
            runner.annotate("notice", "The pull request has a newer head, so its comment was left alone.")
    except GitHubError as error:
        advice = " It needs `pull-requests: write`, which a fork has only under `pull_request_target`."
        runner.annotate(
            "warning",
            f"The comment was not written: {error}.{advice if error.status in (401, 403, 404) else ''} "
            "The result is in the job's summary, but a reviewer can accept only what the comment shows.",
        )


def _report_no_preview(outcome: str, reasons: list[str]) -> str:
    text = markdown.notice(f"Authority preview: {outcome}", reasons)
    runner.summarise(text)
    runner.set_outputs({"risk": outcome, "open-risk": outcome, "run-id": "", "report-path": ""})
    return text
