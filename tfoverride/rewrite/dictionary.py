"""The merged module as python-hcl2's dictionary."""

from typing import Any

from tfoverride.merge.model import Merge
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.flatten import as_hcl


class DictionaryError(ValueError):
    """The module has no merged text, or python-hcl2 cannot read it."""


def merged_dictionary(merge: Merge) -> dict[str, Any]:
    """What `hcl2.load` gives for the merged module as one file. Nothing is masked."""
    import hcl2

    try:
        texts = as_hcl(merge).texts
    except MergeError as refusal:
        raise DictionaryError(str(refusal)) from None
    # `hcl2.load` is given a file in text mode, which has no CRLF.
    texts = {name: text.replace("\r\n", "\n") for name, text in texts.items()}
    try:
        return dict(hcl2.loads("".join(texts.values())))
    except Exception as problem:  # It raises the errors of its parser library, and others.
        # Its own message quotes the source, which may hold a secret.
        raise DictionaryError(_explained(problem, texts)) from None


def _explained(problem: Exception, texts: dict[str, str]) -> str:
    line, where = getattr(problem, "line", None), "the merged module"
    for name, text in texts.items() if isinstance(line, int) and line > 0 else ():
        assert line is not None
        if line <= text.count("\n"):
            where = f"line {line} of {name}, as `tfoverride merge` prints it"
            break
        line -= text.count("\n")
    return (
        f"python-hcl2 cannot read {where} ({type(problem).__name__}), though the engines can; "
        "spell that part another way, or use `tfoverride.analyse`"
    )
