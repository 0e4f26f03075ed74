"""A provider's binary, spoken to as an engine does: gRPC, with values in MessagePack.

Three calls are needed, so their few Protocol Buffers fields are written out here by number.
"""

import subprocess
from collections import defaultdict
from typing import NamedTuple

import grpc
import msgpack

from tests.conformance.install import ENGINE_VERSIONS

UNKNOWN = msgpack.ExtType(0, b"\0")
_HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
    # Otherwise it formats a trace of every call, for the engine to discard.
    **dict.fromkeys(["TF_LOG", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_PROVIDER"], "off"),
}
_METHODS = {
    "5": {"configure": "Configure", "validate": "ValidateResourceTypeConfig"},
    "6": {"configure": "ConfigureProvider", "validate": "ValidateResourceConfig"},
}
_SEVERITY_ERROR = 1
# Only a provider that hangs takes this long.
_SECONDS_FOR_A_CALL = 120


class Problem(NamedTuple):
    """An error that the provider reports, and the names in the path that it is about."""

    text: str
    names: tuple = ()


class Plan(NamedTuple):
    """The provider's answer to a proposed change."""

    problems: list
    state: dict | None = None
    replace_paths: tuple = ()
    is_older_sdk: bool = False


class Crash(Exception):
    """The provider panicked or hung. The next call starts it again."""


class Plugin:
    def __init__(self, binary, configuration, sandbox):
        self._binary = binary
        self._configuration = configuration
        self._sandbox = sandbox
        self._process = None

    def validate(self, type_name, configuration):
        allows_write_only = _field(3, b"\x10\x01")
        request = _field(1, type_name.encode()) + _value(2, configuration) + allows_write_only
        return _problems(self._call("validate", request)[1])

    def plan(self, type_name, prior, proposed, configuration):
        values = _value(2, prior) + _value(3, proposed) + _value(4, configuration)
        reply = self._call("plan", _field(1, type_name.encode()) + values)
        if problems := _problems(reply[4]):
            return Plan(problems)
        packed = _fields(reply[1][0])[1][0]
        state = msgpack.unpackb(packed, ext_hook=lambda *_: UNKNOWN)
        return Plan([], state, tuple(map(_path, reply[2])), bool(reply[5]))

    def stop(self):
        if self._process:
            self._channel.close()
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _start(self):
        self._process = subprocess.Popen(
            [self._binary],
            cwd=self._sandbox.home,
            env=self._sandbox.environment | _HANDSHAKE,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        _, protocol, _, address, *_ = self._process.stdout.readline().decode().split("|")
        unlimited = [("grpc.max_receive_message_length", -1)]
        self._channel = grpc.insecure_channel(f"unix:{address}", unlimited)
        self._methods = {
            name: self._channel.unary_unary(f"/tfplugin{protocol}.Provider/{method}")
            for name, method in {**_METHODS[protocol], "plan": "PlanResourceChange"}.items()
        }
        version = _field(1, ENGINE_VERSIONS["terraform"].encode())
        reply = self._call("configure", version + _value(2, self._configuration))
        if problems := _problems(reply[1]):
            raise RuntimeError(f"{self._binary.name} cannot be configured: {problems}")

    def _call(self, method, request):
        if self._process is None:
            self._start()
        try:
            return _fields(self._methods[method](request, timeout=_SECONDS_FOR_A_CALL))
        except grpc.RpcError as error:
            self.stop()
            raise Crash from error


def _problems(diagnostics):
    problems = []
    for diagnostic in map(_fields, diagnostics):
        if diagnostic[1] == [_SEVERITY_ERROR]:
            text = b": ".join(diagnostic[2] + diagnostic[3]).decode(errors="replace")
            path = _path(diagnostic[4][0]) if diagnostic[4] else ()
            problems.append(Problem(text, tuple(step for step in path if isinstance(step, str))))
    # Go walks its maps in a random order.
    return sorted(problems)


def _path(message):
    """Names are strings and positions are numbers. It ends before the key of a map."""
    path = []
    for step in map(_fields, _fields(message)[1]):
        if step[2]:
            break
        path.append(step[1][0].decode() if step[1] else sum(step[3]))
    return tuple(path)


def _value(number, value):
    return _field(number, _field(1, msgpack.packb(value)))


def _field(number, content):
    """A field of bytes, text or a nested message."""
    header, length = bytearray([number << 3 | 2]), len(content)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + content


def _fields(message):
    """The numbers and byte strings in a message, by the number of their field."""
    fields, position = defaultdict(list), 0
    while position < len(message):
        tag, position = _varint(message, position)
        content, position = _varint(message, position)
        if tag & 7 == 2:
            content, position = message[position : position + content], position + content
        fields[tag >> 3].append(content)
    return fields


def _varint(message, position):
    number = shift = 0
    while True:
        byte = message[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, position
