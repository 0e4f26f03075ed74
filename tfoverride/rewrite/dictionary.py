"""The merged module as python-hcl2's dictionary."""

from typing import Any

from tfoverride.diagnostics import UsageError


def merged_dictionary(texts: dict[str, str]) -> dict[str, Any]:
    """What `hcl2.load` gives for the texts of `as_hcl` as one file. Nothing is masked."""
    import hcl2

    # `hcl2.load` is given a file in text mode, which has no CRLF.
    texts = {name: text.replace("\r\n", "\n") for name, text in texts.items()}
    try:
        return dict(hcl2.loads("".join(texts.values())))
    except Exception as problem:  # It raises the errors of its parser library, and others.
        # Its own message quotes the source, which may hold a secret.
        location = _location(getattr(problem, "line", None), texts)
        raise UsageError(
            f"python-hcl2 cannot read {location} ({type(problem).__name__}), though the engines "
            "can; spell that part another way, or use `tfoverride.analyse`"
        ) from None


def _location(line: object, texts: dict[str, str]) -> str:
    """A line of the joined texts, told as a line of one of them."""
    if isinstance(line, int) and line > 0:
        for name, text in texts.items():
            if line <= text.count("\n"):
                return f"line {line} of {name}, as `tfoverride merge` prints it"
            line -= text.count("\n")
    return "the merged module"
