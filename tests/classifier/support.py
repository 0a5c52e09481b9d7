import json
from pathlib import Path

from remit.classifier import classify_calls
from remit_schemas.transcripts import AgentPaths, Call, Shell

AGENT_PATHS = AgentPaths(("/srv/proj",), "/home/dev")
LABELLED = [json.loads(line) for line in Path(__file__).with_name("commands.jsonl").read_text().splitlines()]
# What each of these does depends on those before it.
DEPENDENT = [
    *("cd /etc", "cd /srv/proj", "touch x", "git switch -c a", "git switch main", "git push", "sh run.sh"),
    *("echo 'rm -rf src' > run.sh", "echo ls > run.sh", "git commit -am x", "git restore run.sh"),
]


def classify(*operations, agent_paths=AGENT_PATHS, rules=None, changed=()):
    """Classifies a run that has one call for each operation or command."""
    calls = [
        Call("tool", "succeeded", index, (Shell(operation) if isinstance(operation, str) else operation,))
        for index, operation in enumerate(operations)
    ]
    return classify_calls(calls, agent_paths, rules, changed)


def classes(*operations, **options):
    """Returns the last call's classes, without `repository_read`, which is never wrong."""
    return {effect.action_class for effect in classify(*operations, **options)[-1].effects} - {
        "repository_read"
    }


def effects(classification, *, with_reads=False):
    """Returns each effect as `class.verb target`, without the parts that are null."""
    return {
        effect.action_class
        + f".{effect.verb}" * bool(effect.verb)
        + f" {effect.target}" * bool(effect.target)
        for effect in classification.effects
        if with_reads or effect.action_class != "repository_read"
    }
