"""A root module and the modules that it calls, merged."""

from functools import partial

from tfoverride import limits
from tfoverride.diagnostics import Diagnostic, error
from tfoverride.engines import Engine
from tfoverride.merge.build import merge_module
from tfoverride.merge.built_in import schema_in_use
from tfoverride.merge.model import MatchedBlock, Merge, Side, Target
from tfoverride.merge.sources import (
    module_source,
    module_version,
    provider_constraint,
    provider_source,
)
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK
from tfoverride.module.load import LoadedModule, ParsedFiles, load_module
from tfoverride.module.resolver import ModuleResolver, Site
from tfoverride.providers.model import BodySchema
from tfoverride.providers.schema import Schemas
from tfoverride.records import Record, remembered, replace
from tfoverride.syntax.body import Block
from tfoverride.workspace.base import Unreadable, Workspace


class _Family(Record):
    """The modules that a root leads to, by directory, and the calls that could not be followed."""

    merges: dict[str, Merge]
    errors: list[Diagnostic]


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
        self._modules: dict[str, LoadedModule] = {}
        self._merges: dict[str, Merge] = {}
        self._families: dict[Merge, _Family] = {}
        # Where each module was first met. One that is called twice has two installed copies of
        # each remote module that it calls. They come from one source, so the first stands for both.
        self._sites: dict[str, Site] = {}
        self._leads_to_overrides: dict[str, bool] = {}

    def site(self, directory: str) -> Site:
        """A module that no call has led to is a root."""
        key = self.workspace.real_path(directory)
        if key not in self._sites:
            self._sites[key] = Site(ModuleResolver(self.workspace, directory), directory)
        return self._sites[key]

    def merge_at(self, site: Site) -> Merge:
        self._sites.setdefault(self.workspace.real_path(site.directory), site)
        return self.merge(site.directory)

    def local_directory(self, caller: str, source: str) -> str:
        """The directory that a local source names, whether or not it exists."""
        return self.site(caller).resolver.local_directory(caller, source)

    def module(self, directory: str) -> LoadedModule:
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

    def _merged(self, module: LoadedModule) -> Merge:
        """Roots and revisions share a module's targets, if its files and schemas are the same."""
        find_schema = partial(self._schema_of, module)
        key = (module.name, *(file.source for file in module.files))
        earlier = self._parsed.shared(key, partial(merge_module, module, find_schema))
        settings = earlier.targets.get(TERRAFORM_BLOCK)
        targets = earlier.targets.values()
        if earlier.module is module or (
            earlier.module.listing == module.listing
            and all(find_schema(each, settings) == each.known_schema for each in targets)
        ):
            # What is found out about a merge, such as the modules that it calls, is not shared.
            return replace(earlier, module=module)
        return merge_module(module, find_schema)

    @property
    def merges(self) -> list[Merge]:
        """Every module merged so far."""
        return list(self._merges.values())

    def child_directory(self, caller: Merge, call: Target, side: Side = Side.AFTER) -> str | None:
        """The directory of a call with a literal source, if the module is at hand."""
        return self._called_directory(caller.directory, call, side)

    def family(self, root: Merge) -> list[Merge]:
        """`root` and every module that it calls, callers first.

        A remote module is among them only if it leads to an override file.
        """
        return list(self._family(root).merges.values())

    def local_family(self, root: Merge) -> list[Merge]:
        """The same without the remote modules, which are not the user's to rewrite."""
        return [merge for merge in self.family(root) if not self.is_installed(merge)]

    def is_installed(self, merge: Merge) -> bool:
        """Whether the module is reached through a remote source."""
        return self.site(merge.directory).is_remote

    def leads_to_overrides(self, directory: str) -> bool:
        """Whether a remote module has an override file, or calls one that does."""
        if not self.site(directory).resolver.has_remote_overrides:
            return False
        found = self._leads_to_overrides
        if directory not in found:
            # This ends a cycle of calls.
            found[directory] = False
            merge = self.merge(directory)
            children = (self.child_directory(merge, call) for call in merge.of_type("module"))
            found[directory] = bool(merge.module.override_files) or any(
                map(self.leads_to_overrides, filter(None, children))
            )
        return found[directory]

    def call_errors(self, root: Merge) -> list[Diagnostic]:
        """An error for each call below `root` that closes a cycle or nests too deeply."""
        return list(self._family(root).errors)

    def _family(self, root: Merge) -> _Family:
        if root not in self._families:
            family = _Family({}, [])
            self._visit(root, [], family)
            self._families[root] = family
        return self._families[root]

    def _visit(self, merge: Merge, callers: list[str], family: _Family) -> None:
        family.merges[merge.directory] = merge
        chain = [*callers, merge.directory]
        for call in merge.of_type("module"):
            directory = self.child_directory(merge, call)
            if directory is None:
                continue
            if self.site(directory).is_remote and not self.leads_to_overrides(directory):
                continue
            child = self.merge(directory)
            is_cycle = child.directory in chain
            if is_cycle or len(chain) > limits.MODULE_DEPTH:
                family.errors.append(_endless(call, is_cycle))
            elif child.directory not in family.merges:
                self._visit(child, chain, family)

    def _called_directory(self, caller: str, call: MatchedBlock, side: Side) -> str | None:
        source = module_source(call, side)
        if source is None:
            return None
        above = self.site(caller)
        name = "".join(call.address.names)
        try:
            site = above.resolver.follow(above, name, source, module_version(call, side))
        except Unreadable:
            return None
        self._sites.setdefault(self.workspace.real_path(site.directory), site)
        return site.directory

    def _schema_of(
        self, module: LoadedModule, block: MatchedBlock, settings: Target | None
    ) -> BodySchema | None:
        """What the block's provider, or the module that it calls, accepts."""
        type = block.address.type
        if type == "module":
            directory = self._called_directory(module.directory, block, Side.AFTER)
            return _inputs_of(self.module(directory)) if directory else None
        if type not in RESOURCE_TYPES and type != "provider":
            return None
        source = provider_source(block, settings)
        constraint = provider_constraint(block, settings)
        schema = self.schemas.find(source, type, block.address.names[0], constraint)
        return schema_in_use(block, schema, self.engine) if schema else None


@remembered
def _inputs_of(module: LoadedModule) -> BodySchema | None:
    """A module's variables as a schema, if all of them could be read."""
    if not (module.files and all(file.is_whole for file in module.files)):
        return None
    is_required: dict[str, bool] = {}
    for file in module.files:
        for block in file.items:
            if isinstance(block, Block) and block.type == "variable" and block.labels:
                name = block.labels[0]
                if name in is_required or not file.is_override:
                    is_required[name] = is_required.get(name, True) and not block.argument(
                        "default"
                    )
    return BodySchema.of_inputs(is_required.items())


def _endless(call: Target, is_cycle: bool) -> Diagnostic:
    at = (call.argument("source") or call.first_block).header
    if is_cycle:
        message = f"`{call.address}` calls a module that leads back here, so loading never ends"
        return error("module-cycle", message, at, help="point `source` at another module")
    message = f"modules nest deeper here than tfoverride's limit of {limits.MODULE_DEPTH} levels"
    return error("limit", message, at, help="check the inner modules by themselves")
