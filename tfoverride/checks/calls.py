"""Walking the tree of module calls."""

from collections.abc import Iterator

from tfoverride.evaluate.calls import ModuleCall


def modules_from(call: ModuleCall) -> Iterator[ModuleCall]:
    """This module and each that it leads to and that can be read, at its first call."""
    seen = {call.merge}
    pending = [call]
    while pending:
        module = pending.pop()
        yield module
        for block in module.merge.of_type("module"):
            child = module.child(block)
            if isinstance(child, ModuleCall) and child.merge not in seen:
                seen.add(child.merge)
                pending.append(child)
