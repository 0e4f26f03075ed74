"""Work is counted in calls, which unlike time do not vary from run to run."""

import cProfile
import pstats

import pytest

from tests.bench import growth, history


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


@pytest.mark.parametrize("grow", [history.moved_blocks, history.edited_modules])
def test_no_step_of_since_grows_with_the_square_of_the_change(grow, run, tmp_path):
    def calls_by_function(name, scale):
        grow(tmp_path / name, scale)
        profile = cProfile.Profile()
        result = profile.runcall(run, "preview", "-r", "--since", "HEAD", cwd=tmp_path / name)
        assert result.status == 0 and "terraform_data" in result.out
        return {place: counts[1] for place, counts in pstats.Stats(profile).stats.items()}

    small = calls_by_function("small", 0.25)
    large = calls_by_function("large", 1)
    # Four times the input gives a quadratic step sixteen times the calls.
    busy = [place for place, calls in large.items() if calls > 500]
    assert busy and [place for place in busy if large[place] > 8 * small.get(place, 0)] == []
