import os

import pytest

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")

REPORTS = [
    *(("preview", "--format", format) for format in ("text", "json", "markdown")),
    *(("check", "--format", format) for format in ("text", "concise", "json", "github", "sarif")),
]


def resource(value):
    return f'resource "terraform_data" "a" {{\n  input = {value}\n}}\n'


CLEAN = {"main.tf": resource(1), "override.tf": resource(2)}
