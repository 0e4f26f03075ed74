"""Modules to fetch: a git repository on disk, and a registry on the loopback interface."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "registry.example.com"
_GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")


def git(directory, *arguments):
    done = subprocess.run([*_GIT, *arguments], cwd=directory, check=True, capture_output=True)
    return done.stdout.decode()


class Library:
    """A repository in which each release replaces all the files."""

    def __init__(self, directory):
        self.directory = directory
        self.tags = []
        directory.mkdir()
        git(directory, "init", "-qb", "main")

    def release(self, tag, files, links=None):
        git(self.directory, "rm", "-rq", "--ignore-unmatch", ".")
        for name, text in files.items():
            path = self.directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        for name, target in (links or {}).items():
            os.symlink(target, self.directory / name)
        git(self.directory, "add", "-A")
        git(self.directory, "commit", "-qm", tag, "--allow-empty")
        git(self.directory, "tag", tag)
        self.tags.append(tag)

    def source(self, ref, subdirectory=""):
        return f"git::{self.directory.as_uri()}{subdirectory}?ref={ref}"

    def remove(self):
        shutil.rmtree(self.directory)


@contextmanager
def serving(answer):
    """The address of a server that gives `answer(path)`: a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.path)
            self.send_response(status)
            for name, text in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def registry(library, configuration, subdirectory=""):
    """Offer the library's tags as the versions of every module of `HOST`. Yields the requests.

    It writes the engines' `configuration` file, which leads that name to this server.
    """
    requests = []

    def answer(path):
        requests.append(path)
        *_, version, action = path.split("/")
        if action == "download":
            return 204, {"X-Terraform-Get": library.source(f"v{version}", subdirectory)}, b""
        versions = [{"version": tag.removeprefix("v")} for tag in library.tags]
        body = json.dumps({"modules": [{"versions": versions}]}).encode()
        return 200, {"Content-Type": "application/json"}, body

    with serving(answer) as address:
        services = f'services = {{ "modules.v1" = "http://{address}/v1/modules/" }}'
        configuration.write_text(f'host "{HOST}" {{\n  {services}\n}}\n', encoding="utf-8")
        yield requests
