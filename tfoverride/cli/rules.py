"""`tfoverride rules`"""

import click

from tfoverride.checks.run import require_codes
from tfoverride.cli import shared
from tfoverride.cli.console import drawing, emit
from tfoverride.render.rules import draw_index, draw_page, reference
from tfoverride.report.pages import rule_pages


@click.command("rules")
@click.argument("name", required=False)
@shared.format_option("text", "markdown")
@shared.color_option
def command(name: str | None, format: str) -> None:
    """List the merge rules and checks, or explain one."""
    require_codes([name] if name else [])
    pages = [page for page in rule_pages() if name in (None, "", page.name)]
    if format == "markdown":
        emit(reference(pages))
        return
    with drawing() as canvas:
        if name:
            draw_page(canvas, pages[0])
        else:
            draw_index(canvas, pages)
