"""Hashes, UUIDs and decryption."""

import hashlib
import os
import re
from collections.abc import Callable

from tfoverride.lang.functions.call import CallError, Unsure, function
from tfoverride.lang.functions.encoding import as_text, from_base64, to_base64
from tfoverride.lang.functions.filesystem import read_bytes
from tfoverride.lang.scope import Scope
from tfoverride.values.numbers import Number
from tfoverride.values.types import NUMBER, STRING
from tfoverride.values.unknown import from_apply, unique
from tfoverride.values.value import Value, unknown

_NAMESPACES = {
    name: f"6ba7b81{digit}-9dad-11d1-80b4-00c04fd430c8"
    for name, digit in {"dns": 0, "url": 1, "oid": 2, "x500": 4}.items()
}
_UUID = r"(?:urn:uuid:)?(X{8}(?:-X{4}){3}-X{12})|.(X{8}(?:-X{4}){3}-X{12}).|(X{32})"


def _digest(algorithm: str, data: bytes) -> bytes:
    return hashlib.new(algorithm, data, usedforsecurity=False).digest()


def _define_hash(name: str, algorithm: str, show: Callable[[bytes], str]) -> None:
    @function(STRING, returns=STRING, name=name)
    def of_text(text: str) -> str:
        return show(_digest(algorithm, text.encode()))

    @function(STRING, returns=STRING, name=f"file{name}", scoped=True, is_costly=True)
    def of_file(scope: Scope, path: str) -> str:
        return show(_digest(algorithm, read_bytes(scope, path, None)))


for _algorithm in ("md5", "sha1", "sha256", "sha512"):
    _define_hash(_algorithm, _algorithm, bytes.hex)
for _algorithm in ("sha256", "sha512"):
    _define_hash(f"base64{_algorithm}", _algorithm, to_base64)


def _uuid_text(data: bytes) -> str:
    digits = data.hex()
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:32]))


@function(returns=STRING, scoped=True)
def uuid(scope: Scope) -> str | Value:
    if scope.runtime.impure:
        return _uuid_text(os.urandom(16))
    return unknown(STRING, "`uuid()` is only known during apply", identity=from_apply("uuid()"))


@function(STRING, STRING, returns=STRING)
def uuidv5(namespace: str, name: str) -> str:
    syntax = _UUID.replace("X", "[0-9a-f]")
    found = re.fullmatch(syntax, _NAMESPACES.get(namespace, namespace), re.IGNORECASE | re.ASCII)
    if not found:
        raise CallError("the namespace must be `dns`, `url`, `oid`, `x500` or a UUID")
    prefix = bytes.fromhex("".join(found.groups("")).replace("-", ""))
    data = bytearray(_digest("sha1", prefix + name.encode()))
    # The version, 5, and the variant of RFC 4122.
    data[6] = data[6] & 0x0F | 0x50
    data[8] = data[8] & 0x3F | 0x80
    return _uuid_text(bytes(data))


@function(STRING, rest=NUMBER, returns=STRING, scoped=True)
def bcrypt(scope: Scope, text: str, *cost: Number) -> Value:
    identity = unique() if scope.runtime.impure else from_apply("bcrypt()", text, str(cost))
    reason = "`bcrypt` uses a random salt, so it is only known during apply"
    return unknown(STRING, reason, identity=identity)


@function(STRING, STRING, returns=STRING, scoped=True)
def rsadecrypt(scope: Scope, ciphertext: str, private_key: str) -> str:
    data = from_base64(ciphertext, 0)
    pem = private_key.encode()
    try:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives import serialization
        from cryptography.hazmat.primitives.asymmetric import rsa
    except ImportError:
        raise Unsure("`rsadecrypt` needs the `rsa` extra: pip install 'tfoverride[rsa]'") from None
    # The time that a decryption takes grows with the cube of the key's size.
    scope.runtime.budget.spend(len(pem) ** 3 // 100_000)
    openssh = b"BEGIN OPENSSH PRIVATE KEY" in pem
    load = serialization.load_ssh_private_key if openssh else serialization.load_pem_private_key
    try:
        key = load(pem, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise CallError("the string is not an unencrypted private key", 1) from None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise CallError("the key is not an RSA key", 1)
    # OpenSSL answers bad padding with random bytes, where the engines fail. So unpad here.
    secret = key.private_numbers()
    size = (key.key_size + 7) // 8
    modulus = secret.public_numbers.n
    cipher = int.from_bytes(data)
    block = pow(cipher, secret.d, modulus).to_bytes(size) if cipher < modulus else b""
    padded = re.fullmatch(rb"\x00\x02[^\x00]{8,}\x00(.*)", block, re.DOTALL)
    if not padded:
        raise CallError("the key does not decrypt the ciphertext")
    return as_text(padded[1])
