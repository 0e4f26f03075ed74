"""A small client of the Language Server Protocol, which shares no code with the server."""

import json
import queue
import threading
from contextlib import suppress
from pathlib import Path

_PATIENCE = 60
_EVERYTHING = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}


def uri(path):
    return Path(path).absolute().as_uri()


class Client:
    """Talks to a server over two binary streams. `heard` has every byte that the server sent."""

    def __init__(self, incoming, outgoing):
        self.heard = b""
        self.diagnostics = {}
        self.messages = []
        self.requests = []
        self._outgoing = outgoing
        self._queue = queue.Queue()
        self._number = 0
        threading.Thread(target=self._listen, args=[incoming], daemon=True).start()

    def _listen(self, incoming):
        """Anything but a message of the protocol ends this, and so fails the test."""
        with suppress(ValueError), incoming:
            while header := incoming.readline():
                length = int(header.removeprefix(b"Content-Length: "))
                while incoming.readline().strip():
                    pass
                body = incoming.read(length)
                self.heard = self.heard[-1_000_000:] + body
                self._queue.put(json.loads(body))
        self._queue.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._outgoing.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._outgoing.flush()

    def _receive(self):
        message = self._queue.get(timeout=_PATIENCE)
        assert message, "the server has stopped"
        method, params = message.get("method"), message.get("params")
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params["diagnostics"]
        elif method == "window/showMessage":
            self.messages.append(params["message"])
        elif method:
            self.requests.append(method)
            self._send(id=message["id"], result=None)
        return message

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        self._number += 1
        self._send(id=self._number, method=method, params=params or None)
        while (message := self._receive()).get("id") != self._number or "method" in message:
            pass
        return message.get("result", message.get("error"))

    def until(self, condition):
        while not condition():
            self._receive()

    def start(self, folder, **capabilities):
        root = uri(folder) if folder else None
        result = self.request("initialize", rootUri=root, capabilities=capabilities, processId=None)
        self.notify("initialized")
        return result["capabilities"]

    def stop(self):
        self.request("shutdown")
        self._send(method="exit")
        self._outgoing.close()

    def open(self, path, text=None):
        text = Path(path).read_bytes().decode() if text is None else text
        document = {"uri": uri(path), "languageId": "terraform", "version": 0, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def edit(self, path, text):
        document = {"uri": uri(path), "version": self._number}
        self.notify(
            "textDocument/didChange", textDocument=document, contentChanges=[{"text": text}]
        )

    def tell(self, event, path):
        self.notify(f"textDocument/{event}", textDocument={"uri": uri(path)})

    def hints(self, path):
        """Each as its line, its column and its label."""
        document = {"uri": uri(path)}
        found = self.request("textDocument/inlayHint", textDocument=document, range=_EVERYTHING)
        return [(h["position"]["line"], h["position"]["character"], h["label"]) for h in found]

    def at(self, request, path, line, character):
        position = {"line": line, "character": character}
        document = {"uri": uri(path)}
        return self.request(f"textDocument/{request}", textDocument=document, position=position)

    def actions(self, path, line):
        cursor = {"line": line, "character": 0}
        return self.request(
            "textDocument/codeAction",
            textDocument={"uri": uri(path)},
            range={"start": cursor, "end": cursor},
            context={"diagnostics": []},
        )

    def expect(self, path, *codes):
        """Wait until a file has just the diagnostics with these codes, and return them."""
        self.until(lambda: [d["code"] for d in self.diagnostics.get(uri(path), [])] == list(codes))
        return self.diagnostics.get(uri(path), [])
