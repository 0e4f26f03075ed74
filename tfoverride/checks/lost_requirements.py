"""What an entry of `required_providers` loses, because the engines replace it whole."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.losses import replaced_settings
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.facts.providers import REQUIRED_PROVIDERS, requirement_part
from tfoverride.merge.sources import implied_source
from tfoverride.providers.addresses import short_source
from tfoverride.syntax.walk import plain_text

_SOURCE = "source"
_ALIASES = "configuration_aliases"


@check("lost-provider-source", Severity.WARNING)
def lost_provider_source(analysis: Analysis) -> Iterator[Finding]:
    """A provider requirement is replaced whole, and with no `source` it means `hashicorp/NAME`.

    Lost `configuration_aliases` are reported here too.

    main.tf:
        terraform {
          required_providers {
            github = { source = "integrations/github", version = "~> 5.0" }
          }
        }
    override.tf:
        terraform {
          required_providers {
            github = { version = "~> 6.0" }
          }
        }
    """
    for setting in replaced_settings(analysis):
        if setting.slot.path[0] != REQUIRED_PROVIDERS:
            continue
        name = setting.slot.path[-1]
        at = Label(setting.new.at, "the entry is replaced whole")

        written = requirement_part(setting.old, _SOURCE)
        if written and not requirement_part(setting.new, _SOURCE):
            source = plain_text(written)  # not secret: an address
            if source and short_source(source) != implied_source(name):
                message = f"`{name}` loses its source {source}, and becomes {implied_source(name)}"
                also = (Label(written.span, "no longer set"),)
                yield Finding(message, at, also, "repeat `source` in the override", (_SOURCE,))

        aliases = requirement_part(setting.old, _ALIASES)
        if aliases and not requirement_part(setting.new, _ALIASES):
            also = (Label(aliases.span, "no longer set"),)
            yield Finding(f"`{name}` loses its {_ALIASES}", at, also, "repeat them", (_ALIASES,))
