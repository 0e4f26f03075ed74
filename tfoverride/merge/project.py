"""A root module and the modules that it calls, merged."""

from collections.abc import Iterator

from tfoverride import limits
from tfoverride.diagnostics import Diagnostic, error
from tfoverride.engines import Engine
from tfoverride.merge.fold import fold
from tfoverride.merge.match import match_blocks
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.rules.variables import declare_variable
from tfoverride.merge.sources import module_source, provider_source
from tfoverride.merge.validate import merged_errors
from tfoverride.module import discover
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK
from tfoverride.module.load import Module, ParsedFiles, load_module
from tfoverride.providers.schema import BodySchema, Schemas
from tfoverride.syntax.body import Block
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path


class Project:
    """The modules of one root, each read and merged once however often it is called.

    Directories are spelt as `shown_path` gives them.
    """

    def __init__(
        self,
        workspace: Workspace,
        engine: Engine,
        schemas: Schemas | None = None,
        parsed: ParsedFiles | None = None,
    ) -> None:
        self.workspace = workspace
        self.engine = engine
        self.schemas = schemas or Schemas()
        self._parsed = parsed or ParsedFiles()
        self._modules: dict[str, Module] = {}
        self._merges: dict[str, Merge] = {}
        self._inputs: dict[str, BodySchema | None] = {}
        self._local_directories: dict[tuple[str, str], str] = {}

    def local_directory(self, caller: str, source: str) -> str:
        """The directory that a local source names, whether or not it exists."""
        # Spelling a path is slow, and a module may be called thousands of times.
        if (caller, source) not in self._local_directories:
            real = discover.source_directory(self.workspace, caller, source)
            self._local_directories[caller, source] = shown_path(real)
        return self._local_directories[caller, source]

    def module(self, directory: str) -> Module:
        """Raises `UsageError` if the directory cannot be listed."""
        key = self.workspace.real_path(directory)
        if key not in self._modules:
            self._modules[key] = load_module(self.workspace, directory, self.engine, self._parsed)
        return self._modules[key]

    def merge(self, directory: str) -> Merge:
        key = self.workspace.real_path(directory)
        if key not in self._merges:
            self._merges[key] = self._merged(self.module(directory))
        return self._merges[key]

    @property
    def merges(self) -> list[Merge]:
        """Every module merged so far."""
        return list(self._merges.values())

    def child_directory(self, caller: Merge, call: Target, side: Side = Side.AFTER) -> str | None:
        """The directory of a call with a literal, local source, if it can be read."""
        source = module_source(call, side)
        if source is None or not discover.is_local_source(source):
            return None
        directory = self.local_directory(caller.directory, source)
        return directory if self.workspace.is_readable_directory(directory) else None

    def family(self, root: Merge) -> list[Merge]:
        """`root` and every local module that it calls, callers first."""
        found: dict[str, Merge] = {}
        self._visit(root, [], found)
        return list(found.values())

    def _visit(self, merge: Merge, callers: list[str], found: dict[str, Merge]) -> None:
        found[merge.directory] = merge
        chain = [*callers, merge.directory]
        for call in merge.of_type("module"):
            directory = self.child_directory(merge, call)
            child = self.merge(directory) if directory else None
            if child and (child.directory in chain or len(chain) > limits.MODULE_DEPTH):
                merge.errors.append(_endless(call, is_cycle=child.directory in chain))
            elif child and child.directory not in found:
                self._visit(child, chain, found)

    def _merged(self, module: Module) -> Merge:
        merge = match_blocks(module)
        settings = merge.targets.get(TERRAFORM_BLOCK)
        # The `terraform` block goes first, as it says whose schema each resource has.
        for target in sorted(merge.targets.values(), key=lambda target: target is not settings):
            type = target.address.type
            if type == "variable":
                declare_variable(target)
            elif type == "module":
                directory = self.child_directory(merge, target)
                target.schema = self._inputs_of(directory) if directory else None
            elif type in (*RESOURCE_TYPES, "provider"):
                source = provider_source(target, settings)
                target.schema = self.schemas.find(source, type, target.address.names[0])
            if target.layers:
                fold(target, module)
            target.findings += merged_errors(target)
        return merge

    def _inputs_of(self, directory: str) -> BodySchema | None:
        """A module's variables as a schema, if all of them could be read."""
        if directory not in self._inputs:
            module = self.module(directory)
            is_whole = module.files and all(file.is_whole for file in module.files)
            inputs = BodySchema.of_inputs(_variables(module)) if is_whole else None
            self._inputs[directory] = inputs
        return self._inputs[directory]


def _variables(module: Module) -> Iterator[tuple[str, bool]]:
    """Each variable, and whether it is required."""
    required: dict[str, bool] = {}
    for file in module.files:
        for block in file.items:
            if isinstance(block, Block) and block.type == "variable" and block.labels:
                name = block.labels[0]
                if name in required or not file.is_override:
                    required[name] = required.get(name, True) and not block.argument("default")
    yield from required.items()


def _endless(call: Target, is_cycle: bool) -> Diagnostic:
    at = (call.argument("source") or call.first_block).header
    if is_cycle:
        message = f"`{call.address}` calls a module that leads back here, so loading never ends"
        return error("module-cycle", message, at, help="point `source` at another module")
    message = f"modules nest deeper here than tfoverride's limit of {limits.MODULE_DEPTH} levels"
    return error("limit", message, at, help="check the inner modules by themselves")
