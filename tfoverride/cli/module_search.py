"""Which module `explain` means, where its directory does not say."""

import os

from tfoverride.cli.console import say
from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.module.address import parse_steps
from tfoverride.options import Options
from tfoverride.records import replace
from tfoverride.report import lookup
from tfoverride.report.lookup import FileLine, reads_file
from tfoverride.roots import select
from tfoverride.roots.prescan import Prescan
from tfoverride.schedule import Roots
from tfoverride.wording import listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path

_MOST_LISTED = 12


def existing_place(disk: Workspace, directory: str, place: FileLine) -> FileLine:
    """The file is named from the working directory, as reports name it, or else from DIR."""
    for path in (place.path, os.path.join(directory, place.path)):
        if disk.is_file(path):
            return replace(place, path=shown_path(path))
    raise UsageError(f"{place.path}: no such file")


def module_with_file(disk: Workspace, options: Options, directory: str, path: str) -> str:
    """`directory` if it reads the file, since a caller gives a child its values. Else its own."""
    own = os.path.dirname(path) or "."
    top = discover.module_directory(disk, directory)
    if top == own or not select.holds_module(disk, top):
        return own
    return top if reads_file(Roots(disk, options, top).load(top), path) else own


def module_with_address(disk: Workspace, options: Options, directory: str, address: str) -> str:
    """`directory`, or if it has no configuration, the one module below it with the address."""
    top = Prescan(disk).directory_named(directory)
    if select.holds_module(disk, top):
        return top
    below = select.modules_below(disk, [top], [])
    if not below:
        return top
    having = below if len(below) == 1 else _having(disk, options, below, address)
    if not having:
        raise UsageError(
            f"the directory has no configuration, and no module below it has `{address}`; "
            f"name one of them to see what it has: {listing(below)}"
        )
    if len(having) > 1:
        raise UsageError(
            f"several modules have `{address}`; "
            f"name one after the address: {listing(having, _MOST_LISTED)}"
        )
    say(f"note: this directory has no configuration; showing the block in `{having[0]}`")
    return having[0]


def _having(disk: Workspace, options: Options, modules: list[str], address: str) -> list[str]:
    steps = parse_steps(address)
    if not steps:
        return []
    # Only a module whose text has this word is worth loading. The first may be `var` or `local`.
    word = steps[:2][-1].name.encode(errors="replace")
    prescan = Prescan(disk, options)
    roots = Roots(disk, Options(engine=options.engine, allow_read=options.allow_read))
    having = []
    for module in modules:
        real = disk.real_path(module)
        has_word = any(word in text for text in prescan.texts(real).values())
        # The text of a Terragrunt unit or a patch directory is mostly elsewhere.
        if not (has_word or prescan.assembly(real)):
            continue
        if lookup.find_block(roots.load(module), address):
            having.append(module)
    # The list may be cut short, and a module with an override is the likelier one.
    return sorted(having, key=lambda module: not prescan.is_involved(disk.real_path(module)))
