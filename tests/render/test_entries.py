"""What a reviewer sees of a preview, on a small tool list of our own."""

import json
import re
from collections import Counter
from pathlib import Path

import jsonschema_rs
import pytest
from msgspec.structs import replace

from remit.render.entries import BRIEF, entries_of
from remit.render.findings import told
from remit.render.preview import fitted_markdown, preview_markdown, preview_text
from remit.render.preview_sarif import preview_sarif
from remit.render.review import Review
from remit.render.terminal import Terminal
from remit.runtime.jobs import run_preview
from remit_schemas.preview import AgentSettings, PreviewJob, SourceFile
from tests.support import manifest, pack, preview, remit, tool, write

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
READS, DESTROYS = {"readOnlyHint": True}, {"destructiveHint": True}
RULES = pack((None, "approved"))
RULES["policies"]["never"] = {"rules": [{"id": "no", "decision": "denied"}]}


def reader(number, *modes):
    return tool(f"read{number:02}", properties={"mode": {"enum": ["a", *modes]}}, annotations=READS)


@pytest.fixture(scope="module")
def report():
    """Twenty readers gain a mode each, three are new, one tool loses its policy, and `wipe` is new."""
    base = [*(reader(n) for n in range(20)), tool(), tool("note")]
    head = [*(reader(n, f"m{n}") for n in range(23)), tool(policy=None), tool("note", description="New")]
    return preview(base, [*head, tool("wipe", "never", annotations=DESTROYS)], RULES)


def accepting(report, *tools):
    return replace(report, findings=[replace(f, accepted=f.tool in tools) for f in report.findings])


def first_screen(text):
    return text.partition("<details>")[0]


def counted(text):
    """The entries of each severity that the list, and the note on those left out, add up to."""
    counts = Counter()
    for line in text.partition("<summary>Details")[0].splitlines():
        if label := re.match(r"- \*\*(\w+)|\*\*.* did not fit", line):
            tally = re.findall(r"(\d+) (high|medium|low)\b", "" if label[1] else line)
            counts.update({name: int(count) for count, name in tally} or [label[1].lower()])
    return counts


def test_like_changes_share_an_entry_and_each_finding_is_in_one(report):
    entries = entries_of(report)
    assert [(entry.severity, entry.message.split(".")[0][:52]) for entry in entries] == [
        ("high", "`pay` lost its policy `p`: every valid call is now a"),
        ("medium", "3 new read-only tools under the policy `p`"),
        ("medium", "20 read-only tools approve calls that they did not: "),
        ("low", "`wipe` is a new destructive tool under the policy `n"),
        ("low", "`note`: its description changed"),
    ]
    assert '`read07` (when `mode` is `"m7"`)' in entries[2].message
    assert sorted(f.id for entry in entries for f in entry.findings) == sorted(f.id for f in report.findings)
    for text in (preview_markdown(report), preview_text(report, Terminal())):
        starts = [text.index(entry.message[:30]) for entry in entries]
        assert starts == sorted(starts)


def test_a_new_destructive_tool_is_in_sight_below_any_number_of_graver_entries(report):
    lead = report.findings[0]
    causes = [replace(lead, tool=None, message=f"Cause {n}.", id=str(n)) for n in range(40)]
    crowded = replace(report, findings=causes + report.findings)
    for max_bytes in (60_000, 2000):
        text = fitted_markdown(crowded, max_bytes)[0]
        assert "`wipe`" in first_screen(text) and "`note`" not in first_screen(text)
        assert len(first_screen(text).splitlines()) <= 25


@pytest.mark.parametrize("max_bytes", [60_000, 4000, 1500, 1200])
def test_the_list_adds_up_to_the_header_at_any_size(report, max_bytes):
    text = fitted_markdown(report, max_bytes, files_url="https://example.com/a/b/blob/c")[0]
    assert counted(text) == Counter(entry.severity for entry in entries_of(report))
    assert f"in {counted(text).total()} entries." in text.splitlines()[1]
    assert len(text.encode()) <= max_bytes
    assert ("did not fit here.**" in text) == (max_bytes <= 1500)


@pytest.mark.parametrize("max_bytes", [60_000, 2000])
def test_new_tools_without_annotations_are_in_sight(max_bytes):
    base = [reader(n) for n in range(9)]
    added = [tool(name, "never") for name in ("wire_money", "dropTable")]
    report = preview(base, [*(reader(n, f"m{n}") for n in range(9)), *added], RULES)
    text = first_screen(fitted_markdown(report, max_bytes)[0])
    assert "`dropTable` is a new destructive tool" in text and "`wire_money` is a new tool" in text


def test_lines_are_short_and_the_fold_has_the_rest():
    def limits(n, **members):
        return tool(settings={f"max_{kind}": n for kind in "abcdef"}, **members)

    modes = [f"mode_number_{n}" for n in range(12)]
    names = [f"a_new_reader_{n}" for n in range(40)]
    base, added = [limits(1), reader(0)], [tool(name, annotations=READS) for name in names]
    rules = pack(*((f"tool.name == 'other_tool_{n}'", "denied") for n in range(20)), (None, "approved"))
    report = preview(base, [limits(2), reader(0, *modes), *added], pack((None, "approved")), rules)
    text, shown = fitted_markdown(report)
    assert max(map(len, text.partition("<summary>Details")[0].splitlines())) < 450
    assert "Also 3 more findings (3 medium)." in first_screen(text)
    assert all(word in text for word in [*names, *modes, "max_f", "other_tool_19"])
    assert shown == report.findings
    assert [e.findings for e in entries_of(report, room=BRIEF)] == [e.findings for e in entries_of(report)]


def test_sarif_shows_no_filler_and_no_link():
    tools = [tool(r"\[a\](b)", properties={"n": NUMBER, "to": TEXT}, required=["n", "to"])]
    report = preview(tools, tools, *(pack((f"args.n <= {n}", "approved")) for n in (1, 5)))
    text = preview_sarif(report)["runs"][0]["results"][0]["message"]["text"]
    assert text.startswith(r"`\\\[a\\\](b)`: a call") and "example" not in text


def test_only_findings_that_can_be_read_count_as_shown():
    report = preview([], [tool(f"t{n:03}", None) for n in range(60)])
    text, shown = fitted_markdown(report, 1500)
    assert 90 < len(shown) < 180 and f"The details of {180 - len(shown)} findings" in text
    assert shown == [found for found in report.findings if f"`{found.tool}`" in text]


def test_accepted_entries_come_last_and_the_first_screen_says_who_accepted_and_what_is_new(report):
    report = accepting(report, "pay")
    ids = {name: [f.id for f in report.findings if f.tool == name] for name in ("pay", "read05")}
    review = Review(dict.fromkeys(ids["pay"], "@ann"), frozenset(ids["read05"]), frozenset("xy"))
    title, _, _, said, first, *_ = (text := fitted_markdown(report, review=review)[0]).splitlines()
    assert title.endswith("risk HIGH, MEDIUM still open")
    assert said == (
        "Accepted by `@ann`: 1 finding (1 high) about `pay`. "
        "Since the last push: 2 new findings (1 medium, 1 low) about `read05`, and 2 gone."
    )
    assert first.startswith("- **Medium, new** `read05`")
    assert "- Accepted by `@ann` (high): `pay`" in text.partition("<details>")[2]
    *_, last = (line for line in preview_text(report, Terminal()).splitlines() if "`pay`" in line)
    assert last.startswith("Accepted `pay` lost")


def test_sub_agents_that_change_alike_are_one_entry_with_a_link():
    def agents(tools):
        text = f"---\nname: a\ndescription: a\ntools: {tools}\n---\n"
        return [SourceFile(f"a (b)/.claude/agents/{n:02}.md", text) for n in range(16)]

    report = run_preview(PreviewJob(settings=AgentSettings(agents("Read"), agents("Read, Bash"))))
    text = fitted_markdown(report, files_url="https://example.com/blob/c")[0]
    [item] = (line for line in first_screen(text).splitlines() if line.startswith("- **"))
    assert "(https://example.com/blob/c/a%20%28b%29/.claude/agents/00.md?plain=1#L4)" in item
    assert "The same in 15 more places" in item
    assert all(f"/{n:02}.md:4`" in text for n in range(16))


@pytest.mark.parametrize(
    ("before", "after", "ending"),
    [
        ("args.n <= 5", "args.n <= 9", 'when `n` is above 5 up to 9. Example: `{"n": 6}`.'),
        ("args.to == 'a'", "args.to in ['a', 'b']", 'when `to` is `"b"`.'),
        ("args.to == 'a'", "true", 'when `to` is a string other than `"a"`.'),
        ("false", "true", "and is now approved (rule `r0`)."),
    ],
)
def test_an_example_has_only_what_matters_and_what_the_words_do_not_say(before, after, ending):
    tools = [tool(properties={"n": NUMBER, "to": TEXT, "id": NUMBER}, required=["n", "to", "id"])]
    report = preview(tools, tools, pack((before, "approved")), pack((after, "approved")))
    assert told(report.findings[0]).endswith(ending)
    assert "example" not in preview_markdown(report)


def test_a_recorded_call_is_an_example_of_a_narrowing_and_a_sample_is_not():
    tools, rules = [tool(properties={"n": NUMBER}, required=["n"])], pack((None, "denied"))
    assert "Example" not in preview_markdown(preview(tools, tools, RULES, rules))
    recorded = preview(tools, tools, RULES, rules, [{"tool_name": "pay", "tool_args": {"n": 7}}])
    assert 'Example: `{"n": 7}`.' in preview_markdown(recorded)


def test_sarif_has_every_finding_with_its_id_and_suppresses_the_accepted(report):
    report = accepting(report, "pay")
    results = preview_sarif(report, Review({report.findings[0].id: "ann"}))["runs"][0]["results"]
    assert [result["partialFingerprints"] for result in results] == [
        {"remitFindingId/v1": found.id} for found in report.findings
    ]
    assert [[each["justification"] for each in result["suppressions"]] for result in results[:2]] == [
        ["Accepted by `ann`."],
        [],
    ]


def test_the_command_writes_sarif_that_meets_the_schema(corpus, report):
    write("a b.json", manifest(tool("[x]{0}", None)))
    remit("preview", "--head", "a b.json", "--sarif", "out.sarif")
    written = json.loads(Path("out.sarif").read_text())
    place = {"artifactLocation": {"uri": "a%20b.json"}, "region": {"startLine": 4}}
    assert written["runs"][0]["results"][0]["locations"] == [{"physicalLocation": place}]
    schema = json.loads((corpus / "schemas/sarif-schema-2.1.0.json").read_text())
    validator = jsonschema_rs.validator_for(schema, offline=True)
    for document in (written, preview_sarif(accepting(report, "pay"))):
        validator.validate(document)
