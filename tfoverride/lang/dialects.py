"""What differs between the engines' languages, and where each function is defined."""

from typing import NamedTuple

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
    "encoding": """base64decode base64encode base64gunzip base64gzip csvdecode textdecodebase64
        textencodebase64 urldecode urlencode""",
    "json": "jsondecode jsonencode",
    "yaml_reader": "yamldecode",
    "yaml_writer": "yamlencode",
    "crypto": """base64sha256 base64sha512 bcrypt filebase64sha256 filebase64sha512 filemd5 filesha1
        filesha256 filesha512 md5 rsadecrypt sha1 sha256 sha512 uuid uuidv5""",
    "dates": "formatdate plantimestamp timeadd timecmp timestamp",
    "network": "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets",
    "filesystem": "abspath basename dirname file filebase64 fileexists fileset pathexpand",
    "special": "can convert templatefile templatestring try",
}
FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}


class Dialect(NamedTuple):
    functions: frozenset[str]
    # `templatestring` takes only a reference to its template, and always gives a string.
    strict_templatestring: bool
    # How many templates may be open at once.
    template_depth: int
    # `issensitive` is true for an unknown that is already marked.
    sensitive_while_unknown: bool


TERRAFORM = Dialect(
    functions=frozenset(FAMILY) - {"base64gunzip", "cidrcontains", "urldecode"},
    strict_templatestring=True,
    template_depth=1,
    sensitive_while_unknown=True,
)
OPENTOFU = Dialect(
    functions=frozenset(FAMILY) - {"convert"},
    strict_templatestring=False,
    template_depth=1024,
    sensitive_while_unknown=False,
)
