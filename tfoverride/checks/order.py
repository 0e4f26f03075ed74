"""Generated blocks that come out in another order."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.values.value import Value
from tfoverride.wording import listing

_MOST_LABELS = 12


@check("block-order", Severity.WARNING, needs_values=True)
def block_order(analysis: Analysis) -> Iterator[Finding]:
    """An override changes the order of the blocks that a `dynamic` block generates.

    A list keeps its order. A map is walked by key, where "10" sorts before "2", and a set has an
    order of its own. That matters wherever the provider keeps the blocks as a list, as for rules
    that are tried in turn. Block types that it keeps as a set are left out, where the built-in
    provider index or `--schema` shows that.

    Where the provider is known to keep a list, this is also reported if you add a key at the end of
    a map and its block does not come last, as with `"10"` after `"9"`.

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
    for reordering in analysis.impact.reorderings:
        before = _in_order(analysis, reordering.before)
        after = _in_order(analysis, reordering.after)
        yield Finding(
            f"the `{reordering.name}` blocks of `{reordering.block}` come out as {after} "
            f"(before: {before}): {reordering.cause}",
            Label(reordering.at, "changes the order"),
            reordering.also,
            reordering.fix,
        )


def _in_order(analysis: Analysis, labels: list[Value]) -> str:
    if not labels:
        return "none"
    return listing(map(analysis.redactor.inline, labels), _MOST_LABELS)
