"""Generated blocks that come out in another order."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.diagnostics import Label, Severity
from tfoverride.impact.analysis import Analysis
from tfoverride.wording import listing

_MOST_LABELS = 12


@check("block-order", Severity.WARNING, needs_values=True)
def block_order(analysis: Analysis) -> Iterator[Finding]:
    """An override changes the order of the blocks that a `dynamic` block generates.

    A list keeps its order. A map is walked by key, where "10" sorts before "2", and a set has an
    order of its own. That matters wherever the provider keeps the blocks as a list, as for rules
    that are tried in turn. With `--schema`, block types that it keeps as a set are left out.

    main.tf:
        locals { steps = ["users", "mount", "app"] }
        data "cloudinit_config" "boot" {
          dynamic "part" {
            for_each = local.steps
            content { content = part.value }
          }
        }
    override.tf:
        locals { steps = toset(["users", "mount", "app"]) }
    """
    for found in analysis.impact.reorderings:
        before, after = (
            listing(map(analysis.redactor.inline, labels), _MOST_LABELS)
            for labels in (found.before, found.after)
        )
        message = f"the `{found.name}` blocks of `{found.block}` come out as {after}"
        message += f" (before: {before or 'none'}): {found.cause}"
        yield Finding(message, Label(found.at, "changes the order"), found.also, found.fix)
