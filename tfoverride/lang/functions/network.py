"""IP networks."""

import re
from ipaddress import IPv4Address, IPv6Address

from tfoverride.lang.functions.call import CallError, Unsure, function, integer, strings
from tfoverride.records import Record
from tfoverride.values import numbers
from tfoverride.values.numbers import Number
from tfoverride.values.types import BOOL, NUMBER, STRING, list_of
from tfoverride.values.value import Value

_DOTTED = r"0*(\d{1,3})\.0*(\d{1,3})\.0*(\d{1,3})\.0*(\d{1,3})"
_LONGEST_EXTENSION = 32


class _Network(Record):
    """A range of addresses: the first one, the length of the prefix, and 32 or 128 bits in all."""

    first: int
    length: int
    bits: int

    @property
    def size(self) -> int:
        return 1 << (self.bits - self.length)

    def address(self, offset: int) -> str:
        value = self.first + offset
        if self.bits == 128 and value >> 32 == 0xFFFF:
            raise Unsure("the engines treat an IPv4-mapped address inconsistently")
        return str(IPv4Address(value) if self.bits == 32 else IPv6Address(value))

    def __str__(self) -> str:
        return f"{self.address(0)}/{self.length}"


def _address(text: str) -> tuple[int, int] | None:
    """The value and its width. Leading zeros are allowed, and do not mean octal."""
    head, colon, tail = text.rpartition(":")
    if dotted := re.fullmatch(_DOTTED, tail, re.ASCII):
        tail = ".".join(str(int(part)) for part in dotted.groups())
    try:
        if not colon:
            return int(IPv4Address(tail)), 32
        if "%" in text:
            # Python would read a zone here, which the engines refuse.
            return None
        without_zeros = re.sub(r"\b0+(?=\w)", "", f"{head}:{tail}")
        value = int(IPv6Address(without_zeros))
    except ValueError:
        return None
    if value >> 32 == 0xFFFF:
        raise Unsure("the engines treat an IPv4-mapped address inconsistently")
    return value, 128


def _network(text: str, position: int | None = None) -> _Network:
    found = re.fullmatch(r"([^/]*)/0*([0-9]{1,3})", text)
    address = _address(found[1]) if found else None
    if not found or not address or int(found[2]) > address[1]:
        raise CallError("the string is not a network in CIDR notation", position)
    value, bits = address
    length = int(found[2])
    host_bits = bits - length
    return _Network(value >> host_bits << host_bits, length, bits)


def _whole(amount: Number) -> int:
    whole = numbers.whole(amount)
    if whole is None:
        raise CallError("a whole number is required")
    return whole


@function(STRING, NUMBER, returns=STRING)
def cidrhost(prefix: str, host: Number) -> str:
    network = _network(prefix)
    offset = _whole(host)
    if not -network.size <= offset < network.size:
        raise CallError("the network has no host with that number")
    return network.address(offset % network.size)


@function(STRING, returns=STRING)
def cidrnetmask(prefix: str) -> str:
    network = _network(prefix)
    if network.bits != 32:
        raise CallError("only an IPv4 network has a netmask")
    return str(IPv4Address(2**32 - network.size))


@function(STRING, NUMBER, NUMBER, returns=STRING)
def cidrsubnet(prefix: str, extension: Number, index: Number) -> str:
    network = _network(prefix)
    extra = integer(extension)
    position = _whole(index)
    length = network.length + extra
    if length > network.bits:
        raise CallError("the address has too few bits left to extend the prefix that far")
    if length < 0:
        raise Unsure("the engines' result for a negative prefix length is an accident")
    # The engines check only the low 64 bits, and drop the sign of a negative number's effect.
    if extra >= 0 and abs(position) % 2**64 >= 1 << extra:
        raise CallError("that many new bits leave no room for that network number")
    first = abs(network.first | position << (network.bits - length))
    if first >> network.bits:
        raise CallError("the network number is out of range")
    return str(_Network(first, length, network.bits))


@function(STRING, rest=NUMBER, returns=list_of(STRING))
def cidrsubnets(prefix: str, *extensions: Number) -> Value:
    network = _network(prefix, 0)
    subnets = []
    free = network.first
    for position, extension in enumerate(extensions, 1):
        extra = integer(extension, position)
        if not 1 <= extra <= min(_LONGEST_EXTENSION, network.bits - network.length):
            raise CallError("a prefix grows by 1 to 32 bits, and not past the address", position)
        size = network.size >> extra
        # Round up to a multiple of the size.
        first = (free + size - 1) // size * size
        free = first + size
        # The engines take the address 0 as a sign of having run past the last one.
        if free > network.first + network.size or first == 0:
            raise CallError("the network has no room left for this subnet", position)
        subnets.append(str(_Network(first, network.length + extra, network.bits)))
    return strings(subnets)


@function(STRING, STRING, returns=BOOL)
def cidrcontains(prefix: str, contained: str) -> bool:
    outer = _network(prefix)
    address = _address(contained)
    inner = _Network(address[0], address[1], address[1]) if address else _network(contained)
    if inner.bits != outer.bits:
        raise CallError("the two are not of the same address family")
    return outer.first <= inner.first and inner.first + inner.size <= outer.first + outer.size
