"""Gzip. Compressors differ, so we can unpack it but cannot tell what the engine would pack."""

import zlib

from tfoverride import limits
from tfoverride.lang.functions.call import CallError, Unsure, function
from tfoverride.lang.functions.encoding import as_text, from_base64
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import check_length
from tfoverride.values.types import STRING


@function(STRING, returns=STRING)
def base64gzip(text: str) -> str:
    raise Unsure("the bytes of `base64gzip` depend on the engine's compressor")


@function(STRING, returns=STRING, scoped=True)
def base64gunzip(scope: Scope, text: str) -> str:
    rest = from_base64(text)
    data = bytearray()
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
