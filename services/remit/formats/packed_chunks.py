"""Compressing the chunks of a re-evaluation, as all of them pass through one event loop and one broker."""

import msgspec
import zstandard

from remit_schemas.messages import ChunkRules

_RULES = msgspec.json.Decoder(ChunkRules)


def compress(text: bytes) -> bytes:
    """Other threads run meanwhile."""
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(text)


def decompress(packed: bytes) -> bytes:
    return zstandard.decompress(packed)


def compress_rules(rules: ChunkRules) -> bytes:
    return compress(msgspec.json.encode(rules))


def decompress_rules(packed: bytes) -> ChunkRules:
    return _RULES.decode(decompress(packed))
