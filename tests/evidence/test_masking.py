"""Secrets, prose and tool output stay on the machine."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.classifier import classify_calls
from remit.evidence.call_evidence import mask_and_locate
from remit.evidence.masking import mask_secrets, mask_text
from remit_schemas import limits
from remit_schemas.history import MASK
from remit_schemas.transcripts import Call, Shell, Transcript
from tests.agent_runs import Task, bash, call, edit, sent_transcript

SECRET = "hunter2Zq9"
LEAKS = [
    "API_TOKEN={} npm test",
    "export STRIPE_KEY={}",
    "GH_PAT={} gh pr list",
    "DB_PASSWORD_STAGING={} make test",
    "cat > c.ini <<END\naws_secret_access_key = {}\nEND",
    "vault login {}",
    "zip -P {} a.zip a.txt",
    "kubectl create secret generic a --from-literal=db={}",
    "export DB_PASSWORD='{} and more'",
    'export AWS_SECRET_ACCESS_KEY="{}"',
    "PGPASSWORD={} psql -c 'select 1'",
    "curl -H 'Authorization: Bearer {}' https://example.com",
    'curl -H "X-Api-Key: {}" https://example.com',
    "curl -H 'Cookie: a=1; session={}' https://example.com",
    "curl -su admin:{} https://example.com",
    "curl 'https://example.com/?a=1&access_token={}&b=2'",
    """curl -d '{{"user": "a", "password": "{}"}}' https://example.com""",
    'curl -d "{{\\"password\\":\\"{}\\"}}" https://example.com',
    "git push https://bot:{}@example.com/a.git",
    "git clone https://{}0123456789@example.com/a.git",
    "psql postgres://app:p@{}@db.example.com/shop",
    "mysql -u root -p{} shop",
    "docker login -u a -p {}",
    "docker login \\\n  -u a \\\n  -p {}",
    "cypher-shell -u neo4j -p {}",
    "security unlock-keychain -p {}",
    "7z x -p{} a.7z",
    "mosquitto_pub -p 1883 -P {} -t a",
    """python -c 'import subprocess; subprocess.run(["sshpass", "-p", "{}", "ssh", "a.example"])'""",
    "echo {} | docker login --password-stdin",
    "sshpass -p '{}' ssh example.com",
    "redis-cli -a {} ping",
    "./staging_redis-cli -a {} ping",
    "valkey-cli -a {} ping",
    "ldapsearch -x -D cn=admin -w {} -b dc=example",
    "ldapmodify -w{} -f a.ldif",
    "ldappasswd -W -s {} uid=a",
    "smbclient //files/share -U 'bob%{}'",
    "rpcclient --user=bob%{} files",
    "lftp -u bob,{} example.com",
    "bcp orders out a.dat -U sa -P {}",
    "openssl enc -aes-256-cbc -k {} -in a",
    "ssh-keygen -t ed25519 -N {} -f key",
    "security add-generic-password -a bob -s shop -w {}",
    "security import a.p12 -P {}",
    "twine upload --password {} dist/*",
    "vercel deploy --token={}",
    "npm config set //registry.example.com/:_authToken {}",
    "aws configure set aws_secret_access_key {}",
    "gh secret set KEY --body {}",
    "kubectl create secret generic a --from-literal=password={}",
    "psql -c \"ALTER USER a PASSWORD '{}'\"",
    "./use ghp_{}0123456789abcdefghij",
    "cat > k.pem <<'END'\n-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\nEND",
    "cat > c.yml <<END\ndb:\n  password: {}\nEND",
    "cat > c.yml <<END\nenv:\n  STRIPE_KEY: {}\nEND",
    "kubectl apply -f - <<END\nenv:\n  - name: API_TOKEN\n    value: {}\nEND",
    "kubectl apply -f - <<END\nenv:\r\n- value: '{}'\r\n  name: \"DB_PASSWORD\"\r\nEND",
    "kubectl apply -f - <<END\n- name: API_TOKEN\n  value: |\n    {}\nEND",
    "kubectl apply -f - <<END\nenv: [{{name: API_TOKEN, value: {}}}]\nEND",
    "kubectl apply -f - <<END\nargs:\n  - --api-key\n  - {}\nEND",
    'cat > a.tf <<END\nenv {{\n  name  = "API_TOKEN"\n  value = "{}"\n}}\nEND',
    """aws ecs run-task --overrides '{{"environment":[{{"name":"API_TOKEN","value":"{}"}}]}}'""",
    """curl -d '[{{"Value": "{}", "Type": "x", "Key": "STRIPE_KEY"}}]' https://example.com""",
    'curl -d "{{\\"name\\":\\"API_TOKEN\\",\\"value\\":\\"{}\\"}}" https://example.com',
    """curl -d '{{"headers": [["X-Api-Key", "{}"]]}}' https://example.com""",
    """curl -d '{{"args": ["run", "--token", "{}", "-v"]}}' https://example.com""",
    "aws cloudformation create-stack --parameters ParameterKey=DbPassword,ParameterValue={}",
    "aws ssm put-parameter --name /shop/db_password --type SecureString --value {}",
    "az keyvault secret set --value {} --name api-key",
]
COMMANDS = [
    json.loads(line)["command"]
    for line in (Path(__file__).parents[1] / "classifier/commands.jsonl").read_text().splitlines()
]
# Careless masking would change the classes of these.
EASY_TO_BREAK = [
    "PASSWORD=$(cat .env) make test",
    'TOKEN="a$(git push)"',
    "SECRET=git; $SECRET push",
    "grep --password .env.local",
    """echo "password='"; git push; echo "'" """,
    "echo token=abc>.env",
    "TOKEN_FILE=.env; cat $TOKEN_FILE",
    'curl -H "Authorization: Bearer $API_TOKEN" https://example.com',
]


def after_masking(command):
    """Checks that masking keeps the command's classes, and returns the masked command."""
    calls = [Call("Bash", "succeeded", 0, (Shell(command),))]
    transcript, places = mask_and_locate(Transcript(format="x", files=[], calls=calls), None, ["/srv/proj"])
    before, after = (
        {e.action_class for e in classify_calls(c, places)[0].effects} for c in (calls, transcript.calls)
    )
    assert before == after
    return transcript.calls[0].operations[0].command


@pytest.mark.parametrize("leak", LEAKS)
def test_secrets_are_masked(leak):
    masked = after_masking(leak.format(SECRET))
    assert (SECRET in masked, "REDACTED" in masked) == (False, True)


@given(st.sampled_from(LEAKS), st.sampled_from(COMMANDS + EASY_TO_BREAK))
def test_a_secret_is_masked_whatever_follows_and_no_class_changes(leak, other):
    assert SECRET not in after_masking(f"{leak.format(SECRET)}\n{other}")


def test_many_secrets_are_masked_beside_one_that_cannot_be():
    leaks = [f"TOKEN={SECRET}{n} pytest" for n in range(300)]
    assert SECRET not in after_masking("\n".join([*leaks[:150], "SECRET=git; $SECRET push", *leaks[150:]]))


@pytest.mark.parametrize(
    "text",
    [
        "pytest tests/test_token.py -k password",
        "git commit -m 'Rotate the token weekly'",
        "llm --max-tokens=100",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json",
        "git clone ssh://git@example.com:22/a.git",
        "git log --author=someone",
        "ldapsearch -x -W -b dc=example -s sub",
        "grep ldap -w config.ini",
        "ssh-keygen -t ed25519 -N '' -f key",
        "mosquitto_pub -p 1883 -t a",
        """echo '[{"name": "API_TOKEN"}, {"name": "REGION", "value": "eu"}]' '["name", "token", "email"]'""",
        "pip install scikit-learn flask-sqlalchemy-helpers-and-more",
    ],
)
def test_ordinary_text_stays(text):
    assert mask_text(text) == text


def test_the_job_holds_no_secret_output_prose_or_written_text():
    calls = [
        edit(result="OUTPUT-TEXT"),
        bash(f"TOKEN={SECRET} pytest"),
        call("WebFetch", url=f"https://example.com/?api_key={SECRET}", prompt="PROSE-TEXT"),
        call("mcp__crm__note", id=7, content="PROSE-TEXT", options={"apiKey": SECRET}),
    ]
    task = Task(calls)
    task.git("remote", "add", "origin", f"https://bot:{SECRET}@example.com/shop/cart.git")
    sent = msgspec.json.encode(task.job()).decode()
    assert [text for text in (SECRET, "OUTPUT-TEXT", "PROSE-TEXT", "NEW-TEXT") if text in sent] == []
    assert '"shop/cart"' in sent


def test_calls_that_differ_only_in_a_secret_are_not_identical():
    task = Task([bash(f"TOKEN={SECRET}{n} pytest") for n in range(2)], {}, maxIdenticalToolCalls=1)
    assert task.receipt().verdict == "PASS"


@pytest.mark.parametrize("beyond", [0, 1])
def test_arguments_are_kept_up_to_their_limits(beyond):
    nested = "deep"
    for _ in range(limits.KEPT_ARGUMENT_NESTING + beyond):
        nested = [nested]
    made = call("mcp__crm__note", id="a" * (limits.KEPT_ARGUMENT_CHARACTERS + beyond), tree=nested)
    sent = msgspec.json.encode(Task([made]).job()).decode()
    assert ("aaaaaaaaaaaaaaa" * 9 in sent, "deep" in sent) == (not beyond, not beyond)


SECRET_ARGUMENTS = [
    {"env": [{"name": "API_TOKEN", "value": SECRET}]},
    {"env": [{"Value": SECRET, "Type": "PLAINTEXT", "Name": "STRIPE_KEY"}]},
    {"parameters": [{"ParameterKey": "DbPassword", "ParameterValue": SECRET}]},
    {"attributes": [{"key": "db.password", "value": {"stringValue": SECRET}}]},
    {"headers": [{"header": "Authorization", "values": [SECRET]}]},
    {"key": "GH_PAT", "value": SECRET},
    {"variables": [{"key": "db", "value": SECRET, "sensitive": True}]},
    {"env": {"STRIPE_KEY": SECRET}},
    {"env": {"API_TOKEN": {"value": SECRET}}},
    {"headers": [["Accept", "text/plain"], ["X-Api-Key", SECRET]]},
    {"headers": ["Accept", "text/plain", "X-Api-Key", SECRET]},
    {"args": ["deploy", "--token", SECRET, "--force"]},
    {"args": ["deploy", "--password", f"two 'words' {SECRET}"]},
    {"args": ["curl", "-u", f"admin:{SECRET}"]},
    {"args": ["mysql", f"-p{SECRET}"]},
    {"args": ["put", "--name", "API_TOKEN", "--value", SECRET]},
    {"spec": json.dumps({"env": [{"name": "API_TOKEN", "value": SECRET}]})},
]


@pytest.mark.parametrize("arguments", SECRET_ARGUMENTS)
def test_a_secret_that_its_neighbour_names_is_neither_sent_nor_stored(arguments):
    task = Task([call("mcp__cluster__apply", **arguments)])
    for sent in (task.job(), sent_transcript(task.transcript)):
        encoded = msgspec.json.encode(sent).decode()
        assert (SECRET in encoded, "REDACTED" in encoded) == (False, True)


@pytest.mark.parametrize(
    "arguments",
    [
        {"env": [{"name": "REGION", "value": "eu"}, {"name": "API_TOKEN", "valueFrom": {"name": "tokens"}}]},
        {"args": ["gh", "auth", "status"], "fields": ["name", "token", "email"]},
        {"args": ["run", "--token", "--verbose", "--max-tokens", "5"], "key": "colour", "value": "red"},
    ],
)
def test_ordinary_arguments_stay(arguments):
    task = Task([call("mcp__cluster__apply", **arguments)])
    assert sent_transcript(task.transcript).calls[0].tool_args == arguments


def test_only_the_secrets_value_in_a_list_is_masked():
    listed = "- name: A\n  value: one\n- name: API_TOKEN\n  value: {}\n- value: two\n  name: B\n"
    assert mask_text(listed.format(SECRET)) == listed.format("REDACTED")


def test_all_below_a_secrets_name_is_masked():
    arguments = {"password": {"new": "a"}, "secrets": [{"db": "b"}], "max_tokens": 5}
    expected = {"password": {"new": MASK}, "secrets": [{"db": MASK}], "max_tokens": 5}
    assert mask_secrets(arguments) == expected
