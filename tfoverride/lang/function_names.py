"""The names of the built-in functions, and the file of `functions/` that defines each."""

from functools import lru_cache

from tfoverride.wording import is_misspelt

_FAMILIES = {
    "numeric": "abs ceil floor log max min parseint pow signum sum",
    "strings": """chomp endswith indent join lower split startswith strcontains strrev substr title
        trim trimprefix trimspace trimsuffix upper""",
    "formatting": "format formatlist",
    "patterns": "regex regexall replace",
    "sequences": """alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct
        element flatten index length list one range reverse slice sort""",
    "mappings": "keys lookup map matchkeys merge transpose values zipmap",
    "sets": "setintersection setproduct setsubtract setunion",
    "conversion": """ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber
        toset tostring""",
    "encoding": """base64decode base64encode csvdecode textdecodebase64 textencodebase64
        urldecode urlencode""",
    "compression": "base64gunzip base64gzip",
    "json": "jsondecode jsonencode",
    "yaml_reader": "yamldecode",
    "yaml_writer": "yamlencode",
    "crypto": """base64sha256 base64sha512 bcrypt filebase64sha256 filebase64sha512 filemd5 filesha1
        filesha256 filesha512 md5 rsadecrypt sha1 sha256 sha512 uuid uuidv5""",
    "dates": "formatdate plantimestamp timeadd timecmp timestamp",
    "network": "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets",
    "filesystem": "abspath basename dirname file filebase64 fileexists fileset pathexpand",
    "special": "can convert try",
    "templates": "templatefile templatestring",
}
FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}
# Keywords of types, which are written like calls.
_TYPE_KEYWORDS = ("list", "map", "object", "optional", "set", "tuple")


def looks_around(name: str) -> bool:
    """Whether a function's result may depend on the files or the directory that it is called in."""
    return name not in FAMILY or "file" in name or name in ("abspath", "templatestring")


@lru_cache(maxsize=1024)
def may_be_newer(name: str) -> bool:
    """Whether no known engine has this function, nor one that it could be a typo of."""
    name = name.removeprefix("core::")
    # What a provider's namespace holds is no matter of the engine's version.
    if name in FAMILY or "::" in name:
        return False
    return not is_misspelt(name, [*FAMILY, *_TYPE_KEYWORDS])
