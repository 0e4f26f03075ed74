"""Terragrunt units, read with our own parser and evaluator. Nothing that they name is run.

`read.UnitReader` gives the files that Terragrunt would hand to the engine, as a view of the
workspace, and the inputs that it would pass. Whatever only Terragrunt can know is unknown.
"""
