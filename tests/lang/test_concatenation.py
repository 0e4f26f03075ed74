"""A string with unknown parts has one identity, by whichever operations it is put together."""

import random

from tfoverride.values.identity import identity_of
from tfoverride.values.types import STRING
from tfoverride.values.unknown import named
from tfoverride.values.value import unknown

LEAVES = ("u", "v", '"a"', '"-"', '"a-"', '""', "1", '"1"')


def spelling(pick, depth):
    if not depth:
        return pick.choice(LEAVES)
    parts = [spelling(pick, pick.randrange(depth)) for _ in range(pick.randint(2, 3))]
    separator = pick.choice(("", "", "-"))
    return pick.choice(
        (
            '"' + separator.join(f"${{{part}}}" for part in parts) + '"',
            f'format("{separator.join(["%s"] * len(parts))}", {", ".join(parts)})',
            f'join("{separator}", [{", ".join(parts)}])',
        )
    )


def test_two_strings_share_an_identity_just_if_they_come_to_the_same(run):
    pick = random.Random(1)
    unknowns = {name: unknown(STRING, "later", identity=named(name)) for name in "uv"}
    spellings = {spelling(pick, 2) for _ in range(2000)}
    pairs = {
        (identity_of(run(text, **unknowns)).digest, run(text, u="U", v="V").data)
        for text in spellings
    }
    identities, texts = map(set, zip(*pairs, strict=True))
    assert len(identities) == len(texts) == len(pairs) < len(spellings)
