"""Makes findings and proofs, so that every stage gives them the same severity and result."""

import hashlib
from collections.abc import Iterable

from remit.formats.json_text import canonical
from remit_schemas.preview import SEVERITY_OF_KIND, Finding, Proof


def finding(kind: str, tool: str | None, message: str, fix: str | None = None) -> Finding:
    return Finding(kind, SEVERITY_OF_KIND[kind], tool, message, fix)


def digest(*parts: object) -> str:
    """An author chooses both an accepted change and the next, so 128 bits guard against a collision."""
    return hashlib.sha256(canonical(parts)).hexdigest()[:32]


def digest_of_many(items: Iterable[object], *parts: object) -> str:
    """`digest(list(items), *parts)`, without holding that list."""
    hashed = hashlib.sha256(b"[[")
    for number, item in enumerate(items):
        hashed.update(b"," * bool(number) + canonical(item))
    hashed.update(canonical([[], *parts]).removeprefix(b"[["))
    return hashed.hexdigest()[:32]


def proof_of(tool: str, is_widened: bool, reason: str | None) -> Proof:
    return Proof(tool, "widened" if is_widened else "undecided" if reason else "no_widening", reason)
