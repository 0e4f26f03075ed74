"""Where a cloud provider may run: a network namespace of its own, whose only host is a mock."""

import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

NO_UUID = "00000000-0000-0000-0000-000000000000"
# Every port is free in a new namespace.
MOCK_URL = "http://127.0.0.1:8080"
MOCK_TLS_HOST = "127.0.0.1:8443"
# What the mock serves as it is, by path.
FILES = {}
_PROJECT = Path(__file__).parents[2]
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class Sandbox(NamedTuple):
    """A scratch home, and the whole environment for a provider."""

    home: Path
    environment: dict


def _unshare():
    return ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]


def can_isolate():
    if not shutil.which("unshare", path=_PATH):
        return False
    return subprocess.run([*_unshare(), "true"], env={"PATH": _PATH}).returncode == 0


def run_isolated(module, *arguments):
    """Runs a module of the tests in a new network namespace, with an empty environment."""
    command = [*_unshare(), sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=_PROJECT, env={"PATH": _PATH}).returncode


@contextmanager
def sandbox():
    """Serves the mock. Only a process that `run_isolated` started can do so."""
    links = json.loads(subprocess.check_output(["ip", "-json", "link"]))
    if any("UP" in link["flags"] for link in links):
        sys.exit("this is not a new network namespace, so no provider is started")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        _serve(MOCK_URL)
        _serve(MOCK_TLS_HOST, _certify(home))
        yield Sandbox(home, _environment(home, MOCK_URL))


def _environment(home, url):
    # Without a credentials file, Google's libraries look for a metadata host as they start.
    secrets = dict.fromkeys(["client_id", "client_secret", "refresh_token"], "fake")
    credentials = {"type": "authorized_user", "token_uri": f"{url}/token", **secrets}
    (home / "google.json").write_text(json.dumps(credentials))
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "SSL_CERT_FILE": str(home / "certificate"),
        "CHECKPOINT_DISABLE": "1",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": url,
        "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        "GCE_METADATA_HOST": url.removeprefix("http://"),
        "GOOGLE_APPLICATION_CREDENTIALS": str(home / "google.json"),
        # One call is answered at a time, so more threads and frequent collections only cost.
        "GOMAXPROCS": "1",
        "GOGC": "400",
    }


def _certify(home):
    key, certificate = home / "key", home / "certificate"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mock"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def _serve(address, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", int(address.rpartition(":")[2])), _Mock)
    server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()


class _Mock(BaseHTTPRequestHandler):
    """Lets a provider sign in, and refuses all else. It forwards nothing."""

    def log_message(self, *_):
        pass

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, body = self._reply()
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = answer

    def _reply(self):
        if (path := self.path.partition("?")[0]) in FILES:
            return 200, FILES[path]
        if self.path.startswith("/metadata/endpoints"):
            return 200, _azure_endpoints(f"https://{MOCK_TLS_HOST}")
        if self.path.endswith("/token"):
            return 200, {"access_token": _token(), "token_type": "Bearer", "expires_in": 86400}
        # `aws_sfn_state_machine` and `aws_dynamodb_table` ask these while they plan.
        operation = self.headers.get("X-Amz-Target", "").rpartition(".")[2]
        if operation == "ValidateStateMachineDefinition":
            return 200, {"result": "OK", "diagnostics": []}
        if operation == "DescribeTable":
            return 400, {"__type": "com.amazonaws.dynamodb.v20120810#ResourceNotFoundException"}
        return 400, {"error": {"code": 400, "message": "mock"}}


def _azure_endpoints(url):
    login = {"loginEndpoint": url, "audiences": [url], "tenant": "common"}
    return {
        "name": "Mock",
        "resourceManager": url,
        "microsoftGraphResourceId": url,
        "authentication": {**login, "identityProvider": "AAD"},
        "suffixes": {"storage": "localhost", "keyVaultDns": "localhost"},
    }


def _token():
    """An unsigned JSON web token."""
    parts = [{"alg": "none"}, dict.fromkeys(["oid", "tid", "appid"], NO_UUID)]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts]
    return b".".join([*encoded, b"x"]).decode()
