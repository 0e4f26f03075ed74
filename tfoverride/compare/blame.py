"""The overrides behind a failure, where no difference in values leads back to them."""

from tfoverride.compare.affected import Affected
from tfoverride.compare.starting_points import Origins
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.source import Span


class Blame:
    """A value can make another fail and stay equal: `sensitive = true` only marks it."""

    def __init__(self, affected: Affected) -> None:
        self._affected = affected
        self._origins: dict[EvaluatedSetting, Origins] = {}

    def of(self, setting: EvaluatedSetting) -> Origins:
        """The first starting point that a setting reads, directly or through others."""
        if setting not in self._origins:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._origins[setting] = {}
            self._origins[setting] = self._own(setting) or self._of_reads(setting)
        return self._origins[setting]

    def _own(self, setting: EvaluatedSetting) -> dict[str, Span]:
        block = setting.block
        is_one_value = block.type in ("variable", "output")
        for start in self._affected.starting_points(block).values():
            if start.at and (is_one_value or start.slot == setting.slot):
                return {f"{block.call.prefix}{block.target.address}": start.at}
        return {}

    def _of_reads(self, setting: EvaluatedSetting) -> Origins:
        for used, _ in setting.reads:
            if self._affected.touches(used.block) and (origins := self.of(used)):
                return origins
        return {}
