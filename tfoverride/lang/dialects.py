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
    "encoding": "base64decode base64encode csvdecode urldecode urlencode",
    "charsets": "textdecodebase64 textencodebase64",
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


_TEMPLATES = frozenset(_FAMILIES["templates"].split())
_READERS = frozenset(name for name in FAMILY if name.startswith("file"))


class Dialect(NamedTuple):
    """The language of one engine, as far as it differs from the other's."""

    functions: frozenset[str]
    # `templatestring` takes only a reference to its template, always gives a string, and takes
    # on the marks of variables that it does not use.
    strict_templatestring: bool
    # The functions that the template of each cannot call.
    barred_in_templatefile: frozenset[str]
    barred_in_templatestring: frozenset[str]
    # A template may give null.
    null_templates: bool
    # `issensitive` is true for an unknown that is already marked.
    sensitive_while_unknown: bool
    # The kinds of value that `encode_tfvars` takes.
    tfvars_sources: tuple[str, ...]


TERRAFORM = Dialect(
    functions=frozenset(FAMILY) - {"base64gunzip", "cidrcontains", "urldecode"},
    strict_templatestring=True,
    barred_in_templatefile=_TEMPLATES,
    barred_in_templatestring=_TEMPLATES | _READERS,
    null_templates=False,
    sensitive_while_unknown=True,
    tfvars_sources=("object", "map"),
)
OPENTOFU = Dialect(
    functions=frozenset(FAMILY) - {"convert"},
    strict_templatestring=False,
    barred_in_templatefile=frozenset(),
    barred_in_templatestring=frozenset(),
    null_templates=True,
    sensitive_while_unknown=False,
    tfvars_sources=("object",),
)
