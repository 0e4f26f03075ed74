"""The merge of one module: match its blocks, then fold the layers of each."""

from collections.abc import Callable
from types import MappingProxyType
from typing import TypeAlias

from tfoverride.merge.fold import fold
from tfoverride.merge.match import match_blocks
from tfoverride.merge.model import MatchedBlock, Merge, Target
from tfoverride.merge.rules.settings import repeated_settings
from tfoverride.merge.unmatched import judge_unmatched
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.load import LoadedModule
from tfoverride.providers.model import BodySchema

# Finds the schema of a block, given the module's merged `terraform` block if it has one.
FindSchema: TypeAlias = Callable[[MatchedBlock, Target | None], BodySchema | None]


def merge_module(module: LoadedModule, find_schema: FindSchema) -> Merge:
    matches = match_blocks(module)
    errors = list(matches.errors)
    item_errors = dict(module.item_errors)

    # The `terraform` block goes first, as it says whose schema each resource has.
    settings = None
    if block := matches.blocks.get(TERRAFORM_BLOCK):
        for item, problem in repeated_settings(block):
            item_errors.setdefault(item.span, problem)
            errors.append(problem)
        settings = fold(block, None, module, item_errors)

    targets = {}
    for address, block in matches.blocks.items():
        if settings and address == TERRAFORM_BLOCK:
            targets[address] = settings
        else:
            targets[address] = fold(block, find_schema(block, settings), module, item_errors)
    unmatched = tuple(judge_unmatched(matches, module))
    return Merge(module, MappingProxyType(targets), unmatched, tuple(errors))
