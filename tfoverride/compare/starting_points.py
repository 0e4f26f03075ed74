"""Where two configurations are known to differ, which is where a comparison of them starts."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.merge.model import Cascade, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.records import Record
from tfoverride.source import Span

# The address of each block where a difference starts, and the line to blame there.
Origins: TypeAlias = Mapping[str, Span]


class StartingPoint(Record):
    """One setting that may differ, or with no `slot` a block that must be looked at.

    `at` is the place to blame for a difference. It `is_in_diff` if the diff of the setting's text
    tells enough, so that no effect need repeat it.
    """

    module_path: tuple[str, ...]
    address: Address
    slot: Slot | None = None
    at: Span | None = None
    is_in_diff: bool = True


def overridden_settings(merged: Evaluation) -> Iterator[StartingPoint]:
    """The starting points for comparing a configuration without and with its override files."""
    for call in merged.root.descendants():
        if not call.merge.module.override_files:
            continue
        for target in call.merge.overridden:
            if target.address.type == "terraform":
                continue
            yield StartingPoint(call.path, target.address)
            if lost_to_enabled(target):
                yield StartingPoint(call.path, target.address, meta_arguments.FOR_EACH)
            for slot, cascade in target.cascades.items():
                if cascade.is_changed:
                    yield StartingPoint(call.path, target.address, slot, _place(target, cascade))


def _place(target: Target, cascade: Cascade) -> Span:
    """The override's line that changes a setting. A new type changes a default too."""
    for candidate in (cascade, target.cascades.get(meta_arguments.TYPE)):
        if candidate and candidate.after and candidate.after.layer:
            return candidate.after.at
    return target.overrides[-1].header
