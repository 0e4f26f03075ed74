"""`base64gzip` and `base64gunzip`.

DEFLATE (RFC 1951) leaves each compressor its own choice of matches and codes. The engines' differs
from zlib's, and a plan shows the bytes, so this makes the same choices as theirs.
"""

import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import TypeAlias

from tfoverride import limits
from tfoverride.lang.functions.call import CallError, Param, Unsure, function
from tfoverride.lang.functions.encoding import as_text, encoded_unknown, from_base64, to_base64
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import Budget, check_length
from tfoverride.values.types import STRING
from tfoverride.values.value import Value

# A symbol of the code for literals and lengths or of that for distances, with its extra bits.
_Symbol: TypeAlias = tuple[int, str]
# The length of each symbol's code.
_Lengths: TypeAlias = Mapping[int, int]

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
# With more bytes, the engines' window slides. Clouds take no more user data than this anyway.
_LONGEST_TEXT = 65_000
_WINDOW = 32_768
_SHORTEST_MATCH, _LONGEST_MATCH = 4, 258
_TOKENS_PER_BLOCK = 16_384
_END_OF_BLOCK = 256
# Here the symbols of distances follow those of literals and lengths.
_DISTANCES = 288
_LENGTH_BITS = [*[0] * 4, *(position // 4 for position in range(24)), 0]
_LENGTH_STARTS = [*accumulate((1 << bits for bits in _LENGTH_BITS[:-2]), initial=3), _LONGEST_MATCH]
_DISTANCE_BITS = [0, 0, *(position // 2 for position in range(28))]
_DISTANCE_STARTS = list(accumulate((1 << bits for bits in _DISTANCE_BITS), initial=1))
_FIXED = dict(enumerate([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8))
_FIXED_DISTANCES = dict.fromkeys(range(_DISTANCES, _DISTANCES + 30), 5)
_ORDER_OF_LENGTHS = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)


@function(Param(STRING, unknown=True), returns=STRING, scoped=True)
def base64gzip(scope: Scope, text: Value) -> str | Value:
    if not text.is_known:
        return encoded_unknown("base64gzip", text)
    data = text.data.encode()
    if len(data) > _LONGEST_TEXT:
        raise Unsure(f"`base64gzip` is worked out for up to {_LONGEST_TEXT:,} bytes")
    tokens = list(_tokens(data, scope.runtime.budget))
    bits = ""
    start = 0
    for first in range(0, len(tokens), _TOKENS_PER_BLOCK):
        block = tokens[first : first + _TOKENS_PER_BLOCK]
        end = start + sum(length for length, _ in block)
        coded, size = _coded([symbol for _, symbols in block for symbol in symbols])
        is_shorter_as_it_is = 8 * (end - start + 5) < size
        bits = _with_stored(bits, data[start:end]) if is_shorter_as_it_is else bits + coded
        start = end
    # The engines flush and then close, and each adds an empty block.
    bits = _with_stored(_with_stored(bits, b""), b"", is_last=True)
    bits += _bits(zlib.crc32(data), 32) + _bits(len(data), 32)
    return to_base64(_HEADER + int(bits[::-1], 2).to_bytes(len(bits) // 8, "little"))


@function(STRING, returns=STRING, scoped=True)
def base64gunzip(scope: Scope, text: str) -> str:
    rest = from_base64(text)
    data = bytearray()
    while True:
        scope.runtime.budget.spend(1 + len(rest) // 1000)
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


def _tokens(data: bytes, budget: Budget) -> Iterator[tuple[int, list[_Symbol]]]:
    """Each literal or match, with the number of bytes that it stands for."""
    by_hash: dict[int, list[int]] = {}
    # For each position, the earlier ones whose next four bytes hash alike, and how many they are.
    chains = []
    for position in range(len(data) - _SHORTEST_MATCH + 1):
        word = int.from_bytes(data[position : position + _SHORTEST_MATCH])
        chain = by_hash.setdefault(word * 0x1E35A7BD % 2**32 >> 15, [])
        chains.append((chain, len(chain)))
        chain.append(position)

    def match_at(position: int) -> tuple[int, int]:
        """The length and the distance of the first longest among the 128 nearest candidates."""
        chain, earlier = chains[position] if position < len(chains) else ([], 0)
        ahead = data[position : position + _LONGEST_MATCH]
        best = (_SHORTEST_MATCH - 1, 0)
        budget.spend(1 + min(earlier, 128) // 16)
        for start in reversed(chain[max(earlier - 128, 0) : earlier]):
            if position - start > _WINDOW or best[0] >= min(len(ahead), 128):
                break
            if data.startswith(ahead[: best[0] + 1], start):
                differing = int.from_bytes(ahead) ^ int.from_bytes(data[start : start + len(ahead)])
                length = (8 * len(ahead) - differing.bit_length()) // 8
                if length > _SHORTEST_MATCH or position - start <= 4096:
                    best = (length, position - start)
        return best

    position = 0
    while position < len(data):
        length, distance = match_at(position)
        # A short match gives way to a longer one that starts a byte later.
        if not distance or (length < 16 and match_at(position + 1)[0] > length):
            length, symbols = 1, [(data[position], "")]
        else:
            symbols = [
                _ranged(length, _LENGTH_STARTS, _LENGTH_BITS, _END_OF_BLOCK + 1),
                _ranged(distance, _DISTANCE_STARTS, _DISTANCE_BITS, _DISTANCES),
            ]
        yield length, symbols
        position += length


def _ranged(number: int, starts: Sequence[int], widths: Sequence[int], first: int) -> _Symbol:
    """The symbol of the range that holds a number, and the number's place in that range."""
    position = bisect_right(starts, number) - 1
    return first + position, _bits(number - starts[position], widths[position])


def _coded(symbols: list[_Symbol]) -> tuple[str, int]:
    """A block in the fixed codes or in its own, whichever is shorter, and its reckoned length."""
    symbols = [*symbols, (_END_OF_BLOCK, "")]
    counts = Counter(symbol for symbol, _ in symbols)
    # A block with no match still declares one distance, and reckons with one use of it.
    unused = [] if max(counts) >= _DISTANCES else [(_DISTANCES, "")]
    counts.update(symbol for symbol, _ in unused)
    literals = _code_lengths({s: count for s, count in counts.items() if s < _DISTANCES}, 15)
    distances = _code_lengths({s: count for s, count in counts.items() if s >= _DISTANCES}, 15)
    blocks = []
    for start, lengths in (
        ("010", (_FIXED, _FIXED_DISTANCES)),
        ("001" + _table(literals, distances), (literals, distances)),
    ):
        bits = start + _encoded(symbols, *lengths)
        blocks.append((bits, len(bits + _encoded(unused, *lengths))))
    return min(blocks, key=lambda block: block[1])


def _code_lengths(counts: Mapping[int, int], longest: int) -> _Lengths:
    """The best code of limited length, by package-merge. In a tie, a package goes first."""
    rarest_first = sorted(counts, key=lambda symbol: (counts[symbol], symbol))
    leaves = [(counts[symbol], [symbol]) for symbol in rarest_first]
    row = leaves
    for _ in range(min(longest, len(leaves) - 1) - 1):
        pairs = zip(row[::2], row[1::2], strict=False)
        packages = [(one[0] + other[0], one[1] + other[1]) for one, other in pairs]
        row = sorted(packages + leaves, key=lambda item: item[0])
    return Counter(symbol for _, held in row[: max(2 * len(leaves) - 2, 1)] for symbol in held)


def _table(literals: _Lengths, distances: _Lengths) -> str:
    """The header that declares a block's own codes."""
    declared = [literals.get(symbol, 0) for symbol in range(max(literals) + 1)]
    declared += [distances.get(symbol, 0) for symbol in range(_DISTANCES, max(distances) + 1)]
    runs = [each for length, run in groupby(declared) for each in _run(length, len(list(run)))]
    lengths = _code_lengths(Counter(symbol for symbol, _ in runs), 7)
    listed = _ORDER_OF_LENGTHS[: max(4, max(map(_ORDER_OF_LENGTHS.index, lengths)) + 1)]
    sizes = _bits(max(literals) - _END_OF_BLOCK, 5) + _bits(max(distances) - _DISTANCES, 5)
    of_lengths = "".join(_bits(lengths.get(symbol, 0), 3) for symbol in listed)
    return sizes + _bits(len(listed) - 4, 4) + of_lengths + _encoded(runs, lengths)


def _run(length: int, times: int) -> Iterator[_Symbol]:
    """One code length that stands several times in a row."""
    if length:
        yield length, ""
        times -= 1
    for symbol, fewest, width in [(16, 3, 2)] if length else [(18, 11, 7), (17, 3, 3)]:
        while times >= fewest:
            more = min(times - fewest, 2**width - 1)
            yield symbol, _bits(more, width)
            times -= fewest + more
    yield from [(length, "")] * times


def _encoded(symbols: Sequence[_Symbol], *codes: _Lengths) -> str:
    words = {}
    for lengths in codes:
        # Each word is the next free binary fraction, in the order of lengths and then of symbols.
        used = 0
        for length, symbol in sorted((length, symbol) for symbol, length in lengths.items()):
            words[symbol] = f"{used:015b}"[:length]
            used += 2 ** (15 - length)
    return "".join([words[symbol] + extra for symbol, extra in symbols])


def _with_stored(bits: str, data: bytes, is_last: bool = False) -> str:
    """The stream, and then a block that has the bytes as they are."""
    bits += _bits(is_last, 3)
    sizes = _bits(len(data), 16) + _bits(len(data) ^ 0xFFFF, 16)
    return bits + "0" * (-len(bits) % 8) + sizes + "".join(_bits(byte, 8) for byte in data)


def _bits(number: int, width: int) -> str:
    """Lowest first, as the stream has numbers."""
    return f"{number:0{width}b}"[::-1][:width]
