CREATE TABLE load_activity (
    run_number BIGINT PRIMARY KEY,
    active_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE load_activity IS 'When each unfinished load last began or had a part stored.';
