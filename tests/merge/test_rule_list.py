"""A rule in a file that is not listed would silently do nothing."""

import pkgutil
from importlib import import_module

from tfoverride.merge import rules
from tfoverride.merge.step import Rule


def test_every_rule_is_listed_once():
    written = []
    for found in pkgutil.iter_modules(rules.__path__):
        family = import_module(f"{rules.__name__}.{found.name}")
        written += [value for value in vars(family).values() if isinstance(value, Rule)]
    assert len(written) > 50
    assert sorted(map(id, written)) == sorted(map(id, rules.RULES))


def test_every_name_has_exactly_one_page():
    with_pages = [rule.name for rule in rules.RULES if rule.page]
    assert sorted(with_pages) == sorted({rule.name for rule in rules.RULES})
