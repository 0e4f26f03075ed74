import random
import string

import pytest

from tfoverride.suggestions import FAR, NameIndex, edit_distance, is_misspelt


def one_typo(name, chance):
    at = chance.randrange(len(name) - 1)
    return chance.choice(
        [
            name[:at] + name[at + 1 :],
            name[:at] + "X" + name[at:],
            name[:at] + "X" + name[at + 1 :],
            name[:at] + name[at + 1] + name[at] + name[at + 2 :],
        ]
    )


def test_one_typo_anywhere_is_found_among_many_names():
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(40)]
    names = [f"{first}_subnet_{last}" for first in words for last in words]
    index = NameIndex(names)
    for name in chance.sample(names, 200):
        assert index.nearest(one_typo(name, chance)) == name


def test_a_search_looks_at_no_more_names_as_their_number_grows():
    sizes = []
    for size in (1_000, 10_000):
        index = NameIndex(f"subnet_{number}" for number in range(size))
        sizes.append(max(len(index.shortlist(f"subnet_{number}x")) for number in range(200)))
    assert max(sizes) < 20


def test_nothing_is_suggested_for_a_distant_name():
    assert NameIndex(f"subnet_{number}" for number in range(100)).nearest("gateway") is None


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
