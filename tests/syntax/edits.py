"""Small random edits of the recorded files."""

import re
from pathlib import Path

FILES = sorted((Path(__file__).parents[1] / "cases" / "syntax").glob("*/*.tf"))
_PIECES = (
    *'{}[]()"=,.:?*-!<>#/\\$%~ \t\n',
    *("${", "%{", "$${", "<<A\n", "\nA\n", "/*", "*/", "=>", "...", "::", "\r\n", "é", "1", "e"),
    *("for ", " in ", " if ", "null", "%{ if a }", "%{ endif }"),
)


def edited(random):
    text = random.choice(FILES).read_bytes().decode("utf-8", "replace")
    tokens = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(random.choice([1, 1, 2, 3])):
        at = random.randint(0, len(tokens))
        new = random.choice([[], [random.choice(_PIECES)], tokens[at : at + 2][::-1]])
        tokens[at : at + random.randint(0, 2)] = new
    return "".join(tokens)
