"""Accepting a finding: `# tfoverride:ignore CODE` on or above its line."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.module.ignore_comments import IgnoreComment
from tfoverride.module.load import LoadedModule
from tfoverride.source import Span
from tfoverride.wording import did_you_mean


def unknown_code(code: str, codes: Collection[str]) -> str:
    return did_you_mean(code, codes, "`tfoverride rules` lists the names")


def unaccepted_losses(
    module: LoadedModule, code: str, at: Span, lost: Iterable[str]
) -> tuple[str, ...]:
    """The names for a finding at `at` to report.

    If comments accept them all, that is all of them: `apply_comments` then drops the finding, and
    knows that the comments are in use.
    """
    lost = tuple(lost)
    return _unaccepted(module.comments_about(at, code), lost) or lost


def accepts_all_losses(module: LoadedModule, code: str, at: Span, lost: Sequence[str]) -> bool:
    return not _unaccepted(module.comments_about(at, code), lost)


def _unaccepted(comments: Sequence[IgnoreComment], lost: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in lost if not any(each.accepts_loss_of(name) for each in comments))


def apply_comments(
    found: Iterable[Diagnostic],
    modules: Sequence[LoadedModule],
    skipped: Collection[str],
    codes: Collection[str],
) -> list[Diagnostic]:
    """`found` less what the comments accept. Checks that were `skipped` had no chance to match."""
    modules = [each for each in modules if any(file.ignore_comments for file in each.files)]
    kept = []
    used: set[IgnoreComment] = set()
    for diagnostic in found:
        comments = _comments_about(diagnostic, modules)
        used.update(comments)
        if not comments or _unaccepted(comments, diagnostic.lost):
            kept.append(diagnostic)
    for module in modules:
        for file in module.files:
            idle = [each for each in file.ignore_comments if each not in used]
            kept += _idle_comments(idle, skipped, codes)
    return kept


def _comments_about(found: Diagnostic, modules: Sequence[LoadedModule]) -> list[IgnoreComment]:
    if found.severity is Severity.ERROR:
        return []
    labels = [found.at]
    if found.code == "masked-edit":
        # The lasting place to say that a pin is deliberate is the override, and not the edit.
        labels += found.also
    comments = []
    for module in modules:
        for label in labels:
            comments += module.comments_about(label.span, found.code)
    return comments


def _idle_comments(
    comments: Iterable[IgnoreComment], skipped: Collection[str], codes: Collection[str]
) -> Iterator[Diagnostic]:
    for code, comment in ((each.code, each.comment) for each in comments):
        at = Label(comment)
        if code not in codes:
            message = f"there is no rule or check `{code}`" if code else "the comment names no code"
            help = unknown_code(code, codes)
            yield Diagnostic("unknown-ignore", Severity.WARNING, message, at, help=help)
        elif code not in skipped:
            where = "in this block" if comment.source.is_json else "on this line or the next"
            message = f"no `{code}` warning or note is {where}"
            yield Diagnostic("unused-ignore", Severity.NOTE, message, at, help="remove it")
