import pytest

from tfoverride.lang.errors import BadReference
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.limits import deep_stack
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.value import from_python


@pytest.fixture
def parse():
    return lambda text: parse_expression(Source("test.tf", text))


@pytest.fixture
def run(parse):
    """Evaluate text in which each keyword argument is a name."""

    def run_text(text, runtime=None, **names):
        def resolve(reference):
            if reference.root not in names:
                raise BadReference("Undeclared")
            return from_python(names[reference.root]), 0

        with deep_stack():
            return evaluate(parse(text), Scope(runtime or Runtime(), resolve))

    return run_text
