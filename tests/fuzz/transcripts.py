"""Every transcript format, from damaged bytes to a receipt."""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import zstandard

from remit.errors import InputError
from remit.evidence.agent_paths import RepositoryFiles
from remit.evidence.call_evidence import mask_and_locate
from remit.transcripts.reading import read_transcripts
from remit.transcripts.records import parse
from remit_schemas.preview import TranscriptTrace
from tests.agent_runs import sent_transcript
from tests.fuzz.mutation import JSON_PIECES, ODD_TEXTS, as_bytes, slots
from tests.fuzz.receipts import checked_receipt, job_of
from tests.transcripts import claude_records as claude
from tests.transcripts import codex_records as codex
from tests.transcripts.reading import ROOT, encoded, save
from tests.transcripts.samples import COMMAND, SAMPLES

FILES = RepositoryFiles({"src/a.py", "README.md"}, {"src/a.py"})
RECORDS_OF_A_PUBLIC_FILE = 12
FORMS_OF_THE_PUSH = (f'"command": "{COMMAND}"', f'"{{\\"cmd\\": \\"{COMMAND}\\"')
SCRIPT_PIECES = [
    *"()[]{}`'\";,+.\\\n/",
    *("${", "=>", "...", "await ", "const a = ", "a + a", "for (const a of [1, 2]) ", "function f() ", "/*"),
    *(".join(' ')", "tools.", "tools.exec_command({cmd: a});", "\\u{110000}", "\\ud83d", "0x", "1e999", "1n"),
]
SCRIPT = f"""const a = 'ls', b = [a, `-${{a}}`].join(' ') + "\\x41";
for (const cmd of [b, 'pwd']) text(await tools.exec_command({{cmd, workdir: '/tmp'}}));
await tools.mcp__db__query({{sql: a, rows: [1, 2.5, null]}});
await tools.apply_patch("*** Begin Patch\\n*** Add File: src/a.py\\n+x\\n*** End Patch");
await tools.exec_command({{cmd: "{COMMAND}"}});"""
TOOL_CALLS = [
    claude.use("e", "Edit", {"file_path": f"{ROOT}/src/a.py"}),
    claude.use("g", "Grep", {"path": "/srv/shop/src", "glob": "*.{py,md}"}),
    claude.use(
        "m", "mcp__github__create_issue", {"title": "a", "token": "b", "labels": ["c"], "n": {"m": 1}}
    ),
    claude.use("w", "WebFetch", {"url": "https://dev:word@example.com/a?key=12345678"}),
    claude.bash("c", COMMAND),
]


def with_a_harmless_call(sample):
    """A run without any call never passes, which would hide the loss of the push."""
    if type(sample) is str:
        return sample.replace("[Tool call]", "[Tool call] Shell\n  command: ls\n[Tool call]")
    sample = json.loads(json.dumps(sample))
    holders = [(h, key) for h, key in slots(sample) if type(h) is list and COMMAND in json.dumps(h[key])]
    holder, key = holders[0]
    holder.insert(key, json.loads(json.dumps(holder[key]).replace(COMMAND, "ls")))
    return sample


OWN = [*map(with_a_harmless_call, SAMPLES.values()), TOOL_CALLS]
STRUCTURED = [sample for sample in OWN if type(sample) is not str]


@cache
def public_samples():
    samples = []
    folder = os.environ.get("REMIT_CORPUS")
    for path in sorted(Path(folder, "transcripts").glob("*/*")) if folder else ():
        data = path.read_bytes()
        records = [record for line in data.splitlines() if type(record := parse(line)) is dict]
        samples.append(_shortened(parse(data) or records or data.decode()[:20_000]))
    return samples


def _shortened(value):
    for holder, key in list(slots(value)):
        if type(holder[key]) is str and not holder[key].startswith(("{", "const ")):
            holder[key] = holder[key][:400]
    return value


def _excerpt(mutator, value):
    """Cuts each long list to its first item and a few consecutive ones."""
    if type(value) is dict:
        return {key: _excerpt(mutator, member) for key, member in value.items()}
    if type(value) is not list or len(value) <= RECORDS_OF_A_PUBLIC_FILE:
        return value
    start = mutator.randrange(1, len(value))
    return value[:1] + value[start : start + RECORDS_OF_A_PUBLIC_FILE]


def _damaged(mutator, sample, donors):
    if type(sample) is str or mutator.random() < 0.2:
        return as_bytes(mutator.text(encoded(sample).decode(), JSON_PIECES))
    return encoded(mutator.value(sample, donors))


def make(mutator):
    """The content, and whether it is only damaged. Copying in other records can rightly remove the push."""
    kind = mutator.random()
    if kind < 0.1:
        script = mutator.text(SCRIPT, SCRIPT_PIECES + ODD_TEXTS)
        return encoded(
            [codex.meta(), codex.script("x", script), codex.output("x", "Script completed")]
        ), False
    if kind < 0.35 and public_samples():
        sample = _excerpt(mutator, mutator.choice(public_samples()))
        return _damaged(mutator, sample, [sample, mutator.choice(STRUCTURED)]), False
    sample = mutator.choice(OWN)
    if kind < 0.6:
        return _damaged(mutator, sample, [sample, mutator.choice(STRUCTURED)]), False
    if kind < 0.98:
        return _damaged(mutator, sample, []), True
    packed = zstandard.compress(encoded(sample)).decode("latin-1")
    return mutator.text(packed, [*map(chr, range(256))]).encode("latin-1"), False


def check(case):
    content, is_damage_alone = case
    path = save("run.jsonl", content)
    transcript, places = mask_and_locate(read_transcripts([path]), FILES, [])
    receipt = checked_receipt(job_of(transcript, places))
    if is_damage_alone and any(form.encode() in content for form in FORMS_OF_THE_PUSH):
        assert receipt.verdict != "PASS", "a push passes"
    with suppress(InputError):  # A preview may take it for a bad trace.
        trace = sent_transcript(path)
        assert msgspec.json.decode(msgspec.json.encode(trace), type=TranscriptTrace | None) == trace
    return receipt.verdict
