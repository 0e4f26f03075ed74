"""What Python and click do differently on Windows, played out on any system."""

import os
import sys
from types import SimpleNamespace

import click.core

from tfoverride.cli import main
from tfoverride.workspace import disk


def test_a_variable_is_found_under_the_name_it_was_given(module, run, monkeypatch):
    module({"main.tf": 'variable "size" { default = "none" }'})
    monkeypatch.setenv("TF_VAR_SIZE", "large")
    monkeypatch.setitem(sys.modules, "nt", SimpleNamespace(environ={"TF_VAR_size": "large"}))
    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="win32"))
    assert run("eval", "var.size").out == '"large"\n'


def test_arguments_are_not_expanded(module, monkeypatch, capfd):
    module({"main.tf": 'variable "size" {}'})
    monkeypatch.setenv("size", "expanded")
    monkeypatch.setattr(sys, "argv", ["tfoverride", "eval", '"$size"'])
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert main.run() == 0
    assert capfd.readouterr().out == '"$size"\n'
