"""The two sides of a configuration share what they work out, and still differ where they must."""

from tfoverride.options import Options
from tfoverride.schedule import Roots
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.printing import to_data
from tfoverride.workspace.disk import Disk


def evaluated(text):
    """For each side, the value of an expression in this directory and the steps that it took."""
    configuration = Roots(Disk(), Options()).load(".")
    results = []
    for side in (configuration.before, configuration.after):
        value = side.evaluate(parse_expression(Source("<expression>", text + "\n")))
        budget = side.runtime.budget
        results.append((to_data(value), budget.steps - budget.left))
    return results


LOOP = """
    locals {
      prefix = "a"
      other  = 1
      names  = [for n in range(200) : upper(format("%s-%d", local.prefix, n))]
    }
"""


def test_a_loop_that_no_override_reaches_is_worked_out_once(module):
    module({"main.tf": LOOP, "override.tf": "locals { other = 2 }"})
    (before, first_steps), (after, second_steps) = evaluated("local.names[7]")
    assert before == after == "A-7"
    assert second_steps < first_steps / 10


def test_a_loop_that_an_override_reaches_is_worked_out_again(module):
    module({"main.tf": LOOP, "override.tf": 'locals { prefix = "b" }'})
    assert [value for value, _ in evaluated("local.names[7]")] == ["A-7", "B-7"]


def test_a_large_variable_is_sensitive_only_on_the_side_that_says_so(module):
    module(
        {
            "main.tf": f'variable "ports" {{ default = {list(range(40))} }}',
            "override.tf": 'variable "ports" { sensitive = true }',
        }
    )
    assert [value for value, _ in evaluated("issensitive(var.ports)")] == [False, True]
