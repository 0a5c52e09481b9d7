-- A tenant has one writer, and writing a dozen texts for each changed call took most of its time. What calls
-- have alike is now stored once. A kind is numbered by the first call that had it, and may occur again.
CREATE TABLE change_kinds (
    kind BIGINT NOT NULL,
    run_id VARCHAR NOT NULL,
    run_number BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    repository VARCHAR,
    agent_id VARCHAR,
    tool_name VARCHAR NOT NULL,
    policy_id VARCHAR,
    before_decision VARCHAR NOT NULL,
    before_rule VARCHAR,
    before_reason VARCHAR NOT NULL,
    after_decision VARCHAR NOT NULL,
    after_rule VARCHAR,
    after_reason VARCHAR NOT NULL
);
INSERT INTO change_kinds BY NAME
SELECT min(call_id) AS kind, * EXCLUDE (call_id, occurrences) FROM stored_decision_changes GROUP BY ALL;

CREATE TABLE changed_calls (
    run_number BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    call_id BIGINT NOT NULL,
    occurrences BIGINT NOT NULL
);
INSERT INTO changed_calls
SELECT c.run_number, kind, call_id, occurrences FROM stored_decision_changes c JOIN change_kinds k
ON c.run_number = k.run_number AND c.source = k.source AND c.tool_name = k.tool_name
    AND c.repository IS NOT DISTINCT FROM k.repository AND c.agent_id IS NOT DISTINCT FROM k.agent_id
    AND c.policy_id IS NOT DISTINCT FROM k.policy_id
    AND c.before_decision = k.before_decision AND c.after_decision = k.after_decision
    AND c.before_rule IS NOT DISTINCT FROM k.before_rule AND c.after_rule IS NOT DISTINCT FROM k.after_rule
    AND c.before_reason = k.before_reason AND c.after_reason = k.after_reason;

DROP TABLE stored_decision_changes;
CREATE VIEW stored_decision_changes AS
SELECT run_id, run_number, call_id, source, repository, agent_id, tool_name, policy_id, occurrences,
    before_decision, before_rule, before_reason, after_decision, after_rule, after_reason
FROM changed_calls JOIN change_kinds USING (run_number, kind);
