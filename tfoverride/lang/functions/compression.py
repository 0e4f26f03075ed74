"""Gzip. Compressors differ, so the output is known only where the format leaves no choice."""

import zlib
from collections import Counter
from math import log2

from tfoverride import limits
from tfoverride.lang.functions.call import CallError, Unsure, function
from tfoverride.lang.functions.encoding import as_text, from_base64, to_base64
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import check_length
from tfoverride.values.types import STRING

_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_EMPTY_BLOCK = b"\x00\x00\xff\xff"
_SHORTEST_MATCH = 4
# A block with its own code spends more bits than this on describing the code.
_TABLE_BITS = 85
_LONGEST_PLAIN = 24


def _has_one_encoding(data: bytes) -> bool:
    """Whether nothing repeats, and the fixed code is sure to be the shortest."""
    if len(data) > _LONGEST_PLAIN:
        return False
    runs = [data[i : i + _SHORTEST_MATCH] for i in range(len(data) - _SHORTEST_MATCH + 1)]
    entropy = sum(count * log2(len(data) / count) for count in Counter(data).values())
    return len(set(runs)) == len(runs) and len(_fixed_block(data)) + 5 <= _TABLE_BITS + entropy


def _fixed_block(data: bytes) -> str:
    """The bits of a block of literals in the fixed code of RFC 1951."""
    codes = (f"{byte + 0x30:08b}" if byte < 144 else f"{byte + 0x100:09b}" for byte in data)
    return f"010{''.join(codes)}0000000" if data else ""


@function(STRING, returns=STRING)
def base64gzip(text: str) -> str:
    data = text.encode()
    if not _has_one_encoding(data):
        raise Unsure("the bytes of `base64gzip` depend on the engine's compressor")
    # The engines flush, which adds an empty block, and then close, which adds a last one.
    bits = _fixed_block(data) + "000"
    flushed = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little") + _EMPTY_BLOCK
    trailer = zlib.crc32(data).to_bytes(4, "little") + len(data).to_bytes(4, "little")
    return to_base64(_HEADER + flushed + b"\x01" + _EMPTY_BLOCK + trailer)


@function(STRING, returns=STRING, scoped=True)
def base64gunzip(scope: Scope, text: str) -> str:
    rest, data = from_base64(text), bytearray()
    while True:
        scope.environment.budget.spend(1 + len(rest) // 1000)
        member = zlib.decompressobj(wbits=31)
        try:
            data += member.decompress(rest, limits.STRING_LENGTH + 1)
        except zlib.error:
            raise CallError("the data is not valid gzip") from None
        check_length(len(data))
        if not member.eof:
            raise CallError("the gzip data is cut short")
        rest = member.unused_data
        if not rest:
            return as_text(bytes(data))
