"""The sentences that open and close a preview, in a terminal and in a comment."""

from collections.abc import Sequence
from itertools import starmap

from tfoverride.render.text.diagnostics import severity_counts
from tfoverride.render.text.grouping import unique
from tfoverride.report.model import Effect, Module, Report, Tally
from tfoverride.wording import count, listing

_ALWAYS_COUNTED = ("add", "change", "replace", "remove")
_COUNTED_AS = {
    "imports": "to import",
    "may_change": "that may change",
    "may_replace": "that may be replaced",
}


def module_name(module: Module) -> str:
    return "this directory" if module.label == "." else module.label


def headline(report: Report) -> str:
    """The opening sentence, which only a comparison of two revisions has."""
    if report.since is None:
        return ""
    ref, commit, modules, not_judged = report.since
    if commit is None:
        start = "Before the first commit there was nothing"
    elif commit.startswith(ref):
        start = f"Since {commit[:7]}"
    else:
        start = f"Since {ref} ({commit[:7]})"
    sentences = [f"{start}: {_what_changes(report, modules, bool(not_judged))}."]
    if files := len({each.file for each in not_judged}):
        sentences.append(f"{count(files, 'file')} {'was' if files == 1 else 'were'} not judged.")
    if alone := unique(each.environment or "" for each in report.modules if each.is_taken_alone):
        sentences.append(f"Taken alone, with no other variable file: {listing(alone, 3)}.")
    return " ".join(sentences)


def _what_changes(report: Report, modules: int, is_incomplete: bool) -> str:
    changed = len({module.path for module in report.modules if module.has_changes})
    verb = "changes" if changed == 1 else "change"
    if changed and (modules == 1 or changed > modules):
        return f"{count(changed, 'module')} {verb}"
    if changed:
        return f"{changed} of {modules} modules {verb}"
    if is_incomplete:
        return "no module that could be judged changes"
    if any(module.notices for module in report.modules):
        return "no block changes in effect"
    return "nothing changes in effect"


def provider_caveat(report: Report) -> str:
    """How far the answers about replacement can be trusted."""
    sentences = []
    if versions := unique(version for module in report.modules for version in module.facts_from):
        sentences.append(
            f"What forces a replacement is known from {listing(versions)}, "
            "and may differ in the major version that is used here."
        )
    effects = (each for module in report.modules for each in module.effects)
    if types := unique(each.unindexed_type for each in effects if _rests_on_no_facts(each)):
        sentences.append(
            f"The provider index lacks {listing(types, 3)}, so no replacement can be ruled out."
        )
    return " ".join(sentences)


def _rests_on_no_facts(effect: Effect) -> bool:
    is_own = any(not path.startswith("provider.") for path in effect.may_be_forced_by)
    return is_own and bool(effect.unindexed_type) and not effect.only_if_replaced


def summary(report: Report) -> str:
    """The closing sentence, which is empty if there is nothing to count."""
    parts = [outcome(report, report.modules), ", ".join(severity_counts(report.diagnostics))]
    sentence = "; ".join(filter(None, parts))
    if report.elsewhere:
        return f"{sentence}. There are some in {listing(report.elsewhere, 5)}: name one, or use -r."
    return sentence and f"{sentence}."


def outcome(report: Report, modules: Sequence[Module]) -> str:
    """What happens to these modules of the report, in numbers."""
    parts = []
    if not report.since:
        if not any(module.override_files for module in report.modules):
            return f"No override files in {module_name(modules[0])}"
        if any(module.override_files for module in modules):
            blocks = sum(len(module.blocks) for module in modules)
            parts.append(f"{count(blocks, 'block')} overridden")
    elif not report.has_changes:
        return ""
    if effects := [effect for module in modules for effect in module.effects]:
        parts.append(", ".join(starmap(_count_text, counted(Tally.of(effects)).items())))
    elif report.since and report.since.not_judged:
        return ""
    elif any(module.is_compared for module in modules):
        parts.append("no instance or output changes with these inputs")
    text = ": ".join(parts)
    return text[:1].upper() + text[1:]


def _count_text(name: str, number: int) -> str:
    if name == "outputs":
        return f"{count(number, 'output')} to change"
    return f"{number} {_COUNTED_AS.get(name, f'to {name}')}"


def counted(tally: Tally) -> dict[str, int]:
    """The numbers that every format gives."""
    return {name: n for name, n in tally._asdict().items() if n or name in _ALWAYS_COUNTED}
