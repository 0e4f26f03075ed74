"""The regular-expression functions, against RE2, whose syntax and results the engines share."""

import random
from collections import Counter

import pytest

from tfoverride.lang.errors import EvalError
from tfoverride.lang.regexp import InvalidPattern, UnsupportedPattern
from tfoverride.lang.regexp.matcher import matches
from tfoverride.lang.regexp.parser import compile_pattern
from tfoverride.lang.scope import Runtime
from tfoverride.records import astuple
from tfoverride.values.budget import Budget, LimitExceeded

ATOMS = r"""a a a b b c k S é É ß . . ^ $ \A \z \b \B \d \D \s \S \w \W \n \. \- \141 \x62 \x{e9}
    \pL \p{Lu} \PL \p{^Ll} \p{Greek} \p{Any} [ab] [^a] [^b] [a-c] [^\W] [\d-k] [[:alpha:]]
    [[:^lower:]k] []a] [a-] [^\s\S] [é-ü] [\PL1] \Qa.\E (?i) (?s) (?m) (?U) (?-i)
    { } ] -""".split()  # noqa: SIM905
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,}", "{2,}", "{0,2}", "{1,3}?", "{,2}"]
OPENERS = ["(", "(", "(", "(?:", "(?i:", "(?s-i:"]
NOISE = [*r"()[]{}\|*+?^-:,<>=!#&~PpQEx0189adz", "(?", "[:", ":]", "[:word:]", "{1001}", "{3,2}"]
LETTERS = "aaaabbbcAkKsS1 .-_\néÉßẞσςΣ\u212a\u017fiİ"


def random_pattern(pick, depth=2):
    branches = []
    for _ in range(pick.choice([1, 1, 1, 2, 3])):
        parts = []
        for _ in range(pick.choice([0, 1, 1, 1, 2, 2, 3, 4])):
            if depth and pick.random() < 0.3:
                parts.append(f"{pick.choice(OPENERS)}{random_pattern(pick, depth - 1)})")
            else:
                parts.append(pick.choice(ATOMS))
            if pick.random() < 0.4:
                parts.append(pick.choice(REPEATS))
        branches.append("".join(parts))
    return "|".join(branches)


def random_text(pick):
    letters = pick.choice([LETTERS, "ab", "abc\n"])
    return "".join(pick.choices(letters, k=pick.randrange(9)))


def compiled_by_re2(pattern):
    re2 = pytest.importorskip("re2")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error:
        return None


def matches_of_re2(compiled, text):
    """RE2 works on bytes, so it also finds empty matches inside a character."""
    data = text.encode()
    position = 0
    previous_end = -1
    while position <= len(data) and (found := compiled.search(data, position)):
        start, end = found.span()
        is_inside = start < len(data) and data[start] & 0xC0 == 0x80
        if start < end or not (start == previous_end or is_inside):
            groups = [
                None if part is None else part.decode() for part in (found[0], *found.groups())
            ]
            yield len(data[:start].decode()), len(data[:end].decode()), tuple(groups)
            previous_end = end
        position = end if start < end else end + 1


def compare_with_re2(pattern, pick):
    expected = compiled_by_re2(pattern)
    try:
        program = compile_pattern(pattern)
    except UnsupportedPattern:
        return "unsupported"
    except InvalidPattern:
        assert expected is None, pattern
        return "invalid"
    assert expected is not None, pattern
    for _ in range(6):
        text = random_text(pick)
        found = list(map(astuple, matches(program, text, Budget())))
        assert found == list(matches_of_re2(expected, text)), (pattern, text)
    return "same"


def test_random_patterns_match_as_in_re2():
    pick = random.Random(1)
    verdicts = Counter(compare_with_re2(random_pattern(pick), pick) for _ in range(600))
    assert verdicts["same"] > 500


def test_random_punctuation_is_refused_where_re2_refuses_it():
    pick = random.Random(2)
    patterns = ("".join(pick.choices(NOISE, k=pick.randrange(1, 7))) for _ in range(3000))
    verdicts = Counter(compare_with_re2(pattern, pick) for pattern in patterns)
    assert verdicts["same"] > 500 and verdicts["invalid"] > 500 and verdicts["unsupported"] < 100


@pytest.mark.parametrize(
    "pattern", ["(?=a)", "(?<!b)a", r"(a)\1", "a++", "(?>a)", r"\C", r"a\Z", "(?x)a", "(a{40}){40}"]
)
def test_what_only_other_matchers_have_is_refused(run, pattern):
    with pytest.raises(EvalError, match="not valid"):
        run('regexall(pattern, "a")', pattern=pattern)


def test_a_name_of_several_groups_stands_for_the_first_that_matched(run):
    assert run('replace("ab", "/(?P<x>a)|(?P<x>b)/", "<$x>")').data == "<a><b>"


@pytest.mark.parametrize(
    "pattern", ["^(a+)+$", "(a|aa)+$", "^([a-z]*-?)*$", "(a*?)*b", "(.*a){20}$", "a*a*a*a*a*b"]
)
def test_a_pattern_that_traps_a_backtracking_matcher_takes_linear_work(pattern):
    def steps(length):
        budget = Budget()
        assert list(matches(compile_pattern(pattern), "a" * length + "!", budget)) == []
        return budget.steps - budget.left

    assert 0 < steps(2000) <= 11 * steps(200)


def test_a_long_match_stops_at_the_limit_on_steps(run):
    with pytest.raises(LimitExceeded, match="steps"):
        run('regex("(.*a){500}b", long)', Runtime(budget=Budget(50_000)), long="a" * 50_000)


def test_a_pattern_that_is_too_large_gives_unknown(run):
    assert "too large" in run('regex(pattern, "a")', pattern="a{1000}" * 100).reason
