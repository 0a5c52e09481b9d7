import json

import pytest

from remit.rules.masked_calls import ReplayTest
from remit.rules.pack import parse_pack
from tests.agent_runs import bash, call, sent_transcript, transcript_lines
from tests.support import manifest, pack, remit, remit_json, source, tool, write

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
MAIL = tool("mail", properties={"to": TEXT, "body": TEXT})
NESTED = {"to": "a", "mail": {"size": 1, "body": "OMITTED"}}


def passes(arguments, when="args.to == 'a'", base=MAIL, head=MAIL, dropped=()):
    rules = parse_pack(source("rules.json", pack((when, "approved"))))
    return ReplayTest([(base, None), (head, rules)]).passes(arguments, dropped)


@pytest.mark.parametrize(
    ("arguments", "when", "expected"),
    [
        ({"to": "a", "body": "OMITTED"}, "args.to == 'a' && has(args.body)", True),
        ({"to": "a", "body": "OMITTED"}, "size(args.body) < 100", False),
        ({"to": "a", "body": "key=REDACTED"}, "args['body'].contains('x')", False),
        ({"to": "a", "body": "OMITTED"}, "args.all(name, args[name] != 'x')", False),
        ({"to": "a", "body": "OMITTED"}, "args[context.field] == 'x'", False),
        ({"to": "a", "body": "Hello"}, "size(args.body) < 100", True),
        (NESTED, "args.mail.size == 1", True),
        (NESTED, "args.mail == {'size': 1}", False),
        (NESTED, "has(args.mail.body.html)", False),
        ({"parts": [{"text": "OMITTED"}]}, "args.parts.all(p, p.text != '')", False),
        ({"to": "a", "...": "OMITTED"}, "true", False),
    ],
)
def test_a_masked_call_is_replayed_only_if_no_rule_reads_the_mask(arguments, when, expected):
    assert passes(arguments, when) is expected


def test_a_masked_call_is_not_replayed_if_a_schema_could_judge_the_real_value_otherwise():
    masked = {"to": "a", "body": "OMITTED"}
    shorter = tool("mail", properties={"to": TEXT, "body": TEXT | {"maxLength": 50}})
    listed = tool("mail", properties={"body": {"type": "array"}})
    other_argument = tool("mail", properties={"to": NUMBER, "body": TEXT}, required=["cc"])
    assert [passes(masked, head=head) for head in (shorter, other_argument)] == [False, True]
    assert [passes(masked, base=base, head=listed) for base in (listed, None)] == [False, False]


def test_a_call_is_not_replayed_if_a_dropped_member_is_read_or_required():
    required = tool("mail", properties={"to": TEXT, "body": TEXT}, required=["body"])
    assert passes({"to": "a"}, dropped=["body"])
    assert not passes({"to": "a"}, "has(args.body)", dropped=["body"])
    assert not passes({"to": "a"}, base=required, head=required, dropped=["body"])


def test_a_transcript_serves_as_a_trace():
    calls = [
        bash("echo SHELL-COMMAND"),
        call("mcp__shop__refund", amount=300, api_key="hunter2Zq9", result="TOOL-OUTPUT"),
        call("mcp__other__refund", amount=7),
        call("mcp__shop__mail", to="a", body="PROSE"),
        call("lookup", order=1),
        call("mcp__shop__unlisted"),
    ]
    write("run.jsonl", "".join(transcript_lines(calls)))
    write(
        "m.json", manifest(tool("refund"), tool("other.refund"), tool("mail", "mail"), tool("lookup", None))
    )
    mail = pack(("size(args.body) < 9", "approved"), policy="mail")["policies"]
    for name, limit in (("old.json", 100), ("new.json", 500)):
        write(
            name,
            {"policies": pack((f"args.amount <= {limit}", "approved"), (None, "review"))["policies"] | mail},
        )
    files = ("--base", "m.json", "--head", "m.json", "--base-rules", "old.json", "--head-rules", "new.json")
    report = remit_json("preview", *files, "--trace", "run.jsonl")
    assert [
        (s["id"], s["tool_name"], s["before"]["decision"], s["after"]["decision"])
        for s in report["scenarios"]
        if s["source"] == "trace"
    ] == [
        ("run.jsonl#2", "refund", "review", "approved"),
        ("run.jsonl#3", "other.refund", "approved", "approved"),
        ("run.jsonl#5", "lookup", "approved", "approved"),
    ]
    warnings = " ".join(report["warnings"])
    assert "`mcp__shop__unlisted`" in warnings and "1 call of `run.jsonl`, whose decision depends" in warnings
    assert not [w for w in ("hunter2Zq9", "TOOL-OUTPUT", "PROSE", "SHELL-COMMAND") if w in json.dumps(report)]
    row = '{"type": "tool_use", "tool_name": "refund", "tool_args": {"amount": 321}}'
    assert "321" in remit("preview", *files, "--trace", "/dev/stdin", "--format", "json", stdin=row).stdout
    assert "321" in remit("preview", *files, "--trace", write("t.jsonl", row), "--format", "json").stdout


def test_every_public_transcript_is_taken_for_one(corpus):
    index = [json.loads(line) for line in (corpus / "transcripts/index.jsonl").read_text().splitlines()]
    found = [sent_transcript(corpus / "transcripts" / row["file"]) for row in index]
    assert None not in found and any(transcript.calls for transcript in found)


@pytest.mark.parametrize(
    ("schema", "dropped", "expected"),
    [
        ({"properties": {"to": NUMBER}}, "value", True),
        ({"required": ["somebody"]}, "body", True),
        ({"required": ['a "b"']}, 'a "b"', False),
        ({"enum": [*range(9), {"to": "a", "body": 1}]}, "body", False),
        ({"not": {"not": {"required": ["body"]}}}, "body", False),
    ],
)
def test_the_wording_of_a_schema_error_does_not_decide_a_replay(schema, dropped, expected):
    mail = tool("mail", args_schema=schema)
    assert passes({"to": "a"}, base=mail, head=mail, dropped=[dropped]) is expected
