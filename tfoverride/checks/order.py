"""Generated blocks that come out in another order."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.values.types import TypeKind
from tfoverride.values.value import Value
from tfoverride.wording import listing

_MOST_LABELS = 12
_ITERATE = "iterate over a list, since `dynamic` takes one and keeps its order"
# The cause and the fix, by what `for_each` walks.
_EXPLANATIONS = {
    TypeKind.SET: ("`for_each` is a set, which has its own order", _ITERATE),
    TypeKind.MAP: (
        'a map is walked in the order of its keys as text, where "10" sorts before "2"',
        f'{_ITERATE}, or give keys that sort, as with `format("%04d", i)`',
    ),
    TypeKind.LIST: (
        "they follow the order in which they are now listed",
        "restore the order, or accept the new one with `# tfoverride:ignore block-order`",
    ),
}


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
        cause, fix = _EXPLANATIONS[reordering.walks]
        yield Finding(
            f"the `{reordering.name}` blocks of `{reordering.block}` come out as {after} "
            f"(before: {before}): {cause}",
            Label(reordering.at, "changes the order"),
            reordering.also,
            fix,
        )


def _in_order(analysis: Analysis, labels: list[Value]) -> str:
    if not labels:
        return "none"
    return listing(map(analysis.redactor.inline, labels), _MOST_LABELS)
