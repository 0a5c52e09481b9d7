"""Ed25519 keys as the PEM files that openssl writes: PKCS#8 for private keys, SPKI for public ones."""

import base64
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from remit.errors import InputError
from remit.formats.files import read_source
from remit.reconciliation.sealing import Signer, sha256
from remit_schemas import limits
from remit_schemas.problems import Problem
from remit_schemas.receipt import Signature

# RFC 8410: each DER form is a fixed prefix and the key's 32 bytes.
_PREFIXES = {
    "PRIVATE KEY": bytes.fromhex("302e020100300506032b657004220420"),
    "PUBLIC KEY": bytes.fromhex("302a300506032b6570032100"),
}
_KEY_BYTES = 32


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def generate_key_pair() -> tuple[str, str]:
    """The private and the public key, as PEM."""
    key = SigningKey.generate()
    private, public = (
        f"-----BEGIN {label}-----\n{_base64(prefix + part)}\n-----END {label}-----\n"
        for (label, prefix), part in zip(_PREFIXES.items(), (bytes(key), bytes(key.verify_key)), strict=True)
    )
    return private, public


def _read_der(path: Path, label: str) -> bytes:
    text = read_source(path, limits.KEY_FILE_BYTES).text
    with suppress(ValueError):
        if match := re.search(f"-----BEGIN {label}-----([^-]*)-----END {label}-----", text):
            der = base64.b64decode(match[1])
            if der[:-_KEY_BYTES] == _PREFIXES[label]:
                return der
    message = f"is not an unencrypted Ed25519 {label.lower()} in PEM; `remit keygen` makes a pair"
    raise InputError(Problem(str(path), message))


def read_public_key(path: Path) -> str:
    """Returns the key as a signature holds it: the DER in base64."""
    return _base64(_read_der(path, "PUBLIC KEY"))


def read_signer(path: Path) -> Signer:
    return partial(_sign, SigningKey(_read_der(path, "PRIVATE KEY")[-_KEY_BYTES:]))


def _sign(key: SigningKey, text: str) -> Signature:
    public = _PREFIXES["PUBLIC KEY"] + bytes(key.verify_key)
    return Signature("Ed25519", sha256(public), _base64(public), _base64(key.sign(text.encode()).signature))


def is_genuine(signature: Signature, text: str) -> bool:
    """Whether the key in the signature signed `text`, and every member is exactly as a signer writes it."""
    try:
        public, value = base64.b64decode(signature.public_key), base64.b64decode(signature.value)
        VerifyKey(public.removeprefix(_PREFIXES["PUBLIC KEY"])).verify(text.encode(), value)
    except (ValueError, CryptoError):
        return False
    return signature == Signature("Ed25519", sha256(public), _base64(public), _base64(value))
