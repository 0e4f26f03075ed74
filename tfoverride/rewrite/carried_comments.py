"""Where comments go when overrides are folded in: each travels with what it is about."""

from collections import deque
from collections.abc import Iterable, Sequence

from tfoverride.module.load import ConfigFile, LoadedModule
from tfoverride.rewrite.comments import CommentIndex, Comments, new_comment, words_of
from tfoverride.rewrite.edits import is_one_line
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.values.text import hcl_quote

# Checkov reads this as about the whole block, wherever in it the comment stands.
_ABOUT_THE_BLOCK = "checkov:skip"


class CarriedComments(CommentIndex):
    """The comments to write with each item. With `origins`, one says where the item came from."""

    def __init__(self, module: LoadedModule, origins: bool) -> None:
        super().__init__(module.files)
        self._origins = origins
        # A licence, say, heads every file, and the base has it already.
        common = {each.text for file in module.base_files for each in self._heading(file)}
        for file in module.override_files:
            self._hand_down(file, {each for each in self._heading(file) if each.text in common})

    def _heading(self, file: ConfigFile) -> list[Span]:
        first = file.items[:1]
        loose = [c for item in first for c in self[file.source].inside if c.start < item.start]
        return loose + [comment for item in first for comment in self[item].above]

    def _hand_down(self, file: ConfigFile, unwanted: set[Span]) -> None:
        """Give the comments of an override file, and of its `locals` blocks, to what follows."""
        loose = deque(self[file.source].inside)
        blocks = [block for block in file.items if isinstance(block, Block)]
        for block in blocks:
            above = []
            while loose and (loose[0].start < block.start or block is blocks[-1]):
                above.append(loose.popleft())
            self[block].above = [each for each in above + self[block].above if each not in unwanted]
            if block.type == "locals" and block.body:
                gathered = Comments()
                self.adopt(block, gathered)
                self[block.body[0]].inside += gathered.above + gathered.inside

    def carry(self, item: Item, replaced: Sequence[Item], origin: Span, root: Comments) -> None:
        """Settle the comments of an item. Those of what it replaces hold only if it restates it."""
        own = self[item]
        if isinstance(item, Argument):
            own.above = own.inside + own.above
        if replaced and same_meaning(replaced, [item]):
            own.above = self[replaced[0]].above + own.above
            own.beside = self[replaced[0]].beside + own.beside
        else:
            self.rescue(replaced, root)
        own.above = _worth_keeping(own.above)
        own.beside = _worth_keeping(own.beside)
        if self._origins:
            # A line end in a file's name would end the comment.
            place = origin.place if origin.place.isprintable() else hcl_quote(origin.place)
            own.beside.append(new_comment(place))

    def adopt(self, override: Block, gained: Comments) -> None:
        """Move the comments of an override block to the block that it is merged into."""
        own = self.pop(override, Comments())
        gained.above += _worth_keeping(own.above)
        gained.inside += _worth_keeping(own.inside)
        if override.json or not (override.body and is_one_line(override)):
            gained.inside += _worth_keeping(own.beside)

    def rescue(self, gone: Iterable[Item], root: Comments) -> None:
        """Of the comments of settings that go, keep those that are about more than the setting."""
        for item in gone:
            own = self[item].above + self[item].beside
            root.inside += [each for each in own if _ABOUT_THE_BLOCK in each.text]


def _worth_keeping(comments: list[Span]) -> list[Span]:
    """Without repeats, and without our own, which are about overrides that are gone."""
    others = [each for each in comments if not words_of(each).startswith("tfoverride:")]
    return list({words_of(each) or each: each for each in others}.values())
