"""`tfoverride lsp`"""

import gc
import logging
import os
import sys
from importlib.util import find_spec

import click

from tfoverride.errors import UsageError

# About what one analysis allocates, so that the collector seldom stops in the middle of one.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, help="Some editors add this.")
def command(stdio: bool) -> int:
    """Run the language server, for an editor.

    It speaks the Language Server Protocol on standard input and output.
    """
    if find_spec("pygls") is None:
        raise UsageError("the language server needs the `lsp` extra: install `tfoverride[lsp]`")
    # Only the extra has what this imports.
    from tfoverride.editor.server import Server

    # pygls would log the text of a message that fails, secrets and all.
    logging.disable()
    protocol, sys.stdout = sys.stdout, sys.stderr
    # Unlike the other commands, this one runs for days.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 2, 2)
    gc.enable()
    server = Server(enter_folder=os.chdir)
    server.start_io(sys.stdin.buffer, protocol.buffer)
    return 0 if server.was_shut_down else 1
