import pytest

from tfoverride.wording import FAR, did_you_mean, edit_distance, is_misspelt, shortlist

MANY = sorted(f"subnet_{number}" for number in range(10_000))


@pytest.mark.parametrize("name", ["a", "subnet_5000x", "z"])
def test_a_search_looks_at_a_bounded_number_of_names(name):
    assert len(shortlist(name, MANY)) == 128
    assert shortlist(name, MANY[:100]) == MANY[:100]


def test_among_many_names_a_near_one_is_suggested_and_a_distant_one_is_not():
    assert did_you_mean("subnet_5000x", MANY, "") == "did you mean `subnet_5000`?"
    assert did_you_mean("gateway", MANY, "none") == "none"


@pytest.mark.parametrize(
    ("first", "second", "edits"),
    [("port", "port", 0), ("port", "prot", 1), ("port", "part", 1), ("port", "sports", 2)],
)
def test_edit_distance(first, second, edits):
    assert edit_distance(first, second) == edit_distance(second, first) == edits
    assert edit_distance(first, "gateway") == FAR


def test_a_short_name_is_misspelt_only_by_one_edit():
    assert is_misspelt("tpye", ["type"]) and is_misspelt("dependsOn", ["depends_on"])
    assert not is_misspelt("tier", ["type"]) and not is_misspelt("mode", ["module"])
