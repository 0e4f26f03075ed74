"""Work is counted in calls, which unlike time do not vary from run to run."""

import cProfile
import pstats

import pytest

from tests.bench import growth


@pytest.mark.parametrize(
    "grow", [growth.lookups, growth.splats, growth.conversions, growth.module_instances]
)
def test_ten_times_the_instances_take_at_most_eleven_times_the_calls(grow, run, tmp_path):
    def calls(name, scale):
        grow(tmp_path / name, scale)
        profile = cProfile.Profile()
        result = profile.runcall(run, "preview", cwd=tmp_path / name)
        assert result.status == 0
        assert "Changed indirectly" in result.out and "evaluation-limit" not in result.out
        return pstats.Stats(profile).total_calls

    # The first run also pays for imports.
    calls("first", 0.2)
    assert calls("large", 2) <= 11 * calls("small", 0.2)
