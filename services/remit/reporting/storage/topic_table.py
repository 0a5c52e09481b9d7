"""The rows from which the dashboard sums up receipts. They are few for a receipt, however long its run."""

import hashlib
from typing import get_args

import msgspec

from remit.reporting.storage.database import Connection, append, counter, json_cell, set_counter
from remit.reporting.topics import topic_keys, topics_of
from remit_schemas.dashboard_lists import TopicStanding
from remit_schemas.receipt import Receipt

STANDINGS: tuple[TopicStanding, ...] = get_args(TopicStanding)
_RUNS_AT_ONCE = 2048


def store_topics(db: Connection, run_number: int, receipt: Receipt) -> None:
    append(db, "receipt_topics", _rows(run_number, receipt))


def delete_topics(db: Connection, run_number: int) -> None:
    db.execute("DELETE FROM receipt_topics WHERE run_number = ?", [run_number])


def add_missing_topics(db: Connection) -> bool:
    """Adds those of some receipts that were stored before the table existed. False if there were none."""
    last = counter(db, "receipts_without_topics")
    if not last:
        return False
    before, rows = max(last - _RUNS_AT_ONCE, 0), []
    db.execute(f"SELECT run_number, receipt FROM receipts WHERE run_number BETWEEN {before + 1} AND {last}")
    while found := db.fetchone():  # one by one, as receipts can be large
        rows += _rows(found[0], msgspec.json.decode(found[1], type=Receipt))
    append(db, "receipt_topics", rows)
    set_counter(db, "receipts_without_topics", before)
    return True


def _rows(run_number: int, receipt: Receipt) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for tally, topic, standings, reason in topics_of(receipt):
        keys = topic_keys(topic)
        # Grouping millions of rows by one number is much quicker than by their names.
        digest = hashlib.blake2b(msgspec.json.encode([tally, keys]), digest_size=8).digest()
        flags = (standing in standings for standing in STANDINGS)
        rows.append(
            (run_number, tally.value, int.from_bytes(digest) >> 1, json_cell(topic), *keys, *flags, reason)
        )
    return rows
