"""The shapes of text that give a secret away under any name: tokens, URLs, keys and commands.

In these patterns `GAP` stands for an interpolation, or for a part that is not known. A quote may
have backslashes before it, as in JSON that is inside a JSON string.
"""

from tfoverride.values.ranges import GAP

# A word of a command line, perhaps in quotes.
_WORD = r"\\?[\"']?([^\s\"'\\]+)"
# The rest of a URL.
_REST = r"([^\s\"'\\&<]{4,})"
# A word that is piped to a command.
_PIPED = r"([^\s\"'\\|]++)[^\s|]*+ *\| *(?:sudo +)?"
# What stands between a command and one of its options.
_BETWEEN = r"\b(?:[^\r\n|;&]|(?<=\\)\r?\n){0,512}?\s"

# Each pattern is tried only on a text that holds its key. Its group is the secret, if it has one.
# Where the key is common, the pattern starts with plain text, which is far quicker to search for.
SHAPES = {
    # Tokens with a known prefix. A length is a lower bound, as vendors lengthen their tokens.
    "gh": r"gh(?<!\wgh)[pousr]_\w{30,}",  # GitHub
    "github_pat_": r"github_pat_[0-9A-Za-z]{20}\w{10,}",
    "gl": r"gl(?<!\wgl)(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|soat|ffct|wt)-[\w.-]{20,}",  # GitLab
    "glsa_": r"\bglsa_\w{32,}",  # Grafana
    "glc_": r"\bglc_[\w+/=]{32,}",
    "GR1348941": r"\bGR1348941[\w-]{20,}",
    "xox": r"\bxox[a-z](?:\.xox[a-z])?-[\w-]{8,}",  # Slack
    "xapp-": r"\bxapp-\d-[\w-]{10,}",
    "k_": r"[rs](?<!\w.)k_(?:live|test|prod)_[0-9A-Za-z]{10,}",  # Stripe
    "whsec_": r"\bwhsec_[\w+/=]{24,}",
    "AIza": r"\bAIza[\w-]{30,}",  # Google
    "GOCSPX-": r"\bGOCSPX-[\w-]{20,}",
    "ya29.": r"\bya29\.[\w.-]{10,}",
    # An AWS key's ID, and a secret key that is written after it.
    "IA": r"A(?<!\wA)[KSB]IA[0-9A-Z]{16}\b(?:[\s:,;]{1,3}[0-9A-Za-z/+]{40})?",
    "ABSK": r"\bABSK[\w+/=]{100,}",  # Amazon Bedrock
    "Q~": r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,}",  # Microsoft Entra
    "hv": r"\bhv[sbr]\.[\w-]{24,}",  # Vault
    "s.": r"s\.(?<![\w.]s\.)(?=[a-z]*[A-Z\d])[0-9A-Za-z]{24}(?![\w.])",
    ".atlasv1.": r"\b\w{1,32}\.atlasv1\.[\w=-]{20,}",  # HCP Terraform
    "npm_": r"\bnpm_[0-9A-Za-z]{30,}",
    "pypi-": r"\bpypi-AgE[\w-]{30,}",
    "SG.": r"\bSG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    "_v1_": r"\bdo[opr]_v1_[0-9a-f]{40,}",  # DigitalOcean
    "dckr_": r"\bdckr_[po]at_[\w-]{20,}",  # Docker Hub
    "sk-": r"\bsk-(?:(?:proj|svcacct|admin|ant)-|\w{20}T3BlbkFJ)[\w-]{20,}",  # OpenAI, Anthropic
    "dapi": r"\bdapi[0-9a-f]{32}\b",  # Databricks
    "dp.": r"\bdp\.(?:pt|ct|sa|scim|audit|st(?:\.[\w-]{2,35})?)\.\w{40,}",  # Doppler
    "tskey-": r"\btskey-[a-z]+-\w+-\w{8,}",  # Tailscale
    "AGE-SECRET-KEY-": r"AGE-SECRET-KEY-1\w{20,}",
    "eyJ": r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*",  # A JSON Web Token
    # All that stands between the first and the last line of a key, or else up to the end.
    "PRIVATE KEY": r"-----BEGIN [\w ]{0,32}PRIVATE KEY[ \w]{0,8}-{5}\s*+([\s\S]*?)(?=-----END|\Z)",
    # Whoever has the address of a chat's webhook can post to it.
    "hooks.slack": rf"hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/{_REST}",
    "/api/webhooks/": rf"discord(?:app)?\.com/api/webhooks/{_REST}",
    ".office.com/": rf"\.office\.com/webhook(?:b2)?/{_REST}",
    "telegram.org/": r"telegram\.org/bot(\d+:[\w-]{20,})",
    # A signed URL, and the private key in the source of a module.
    "sig=": rf"(?:[?&;]|^)sig={_REST}",
    "ignature=": rf"[?&](?:X-\w+-)?Signature={_REST}",
    "sshkey=": rf"[?&]sshkey={_REST}",
    # The password of `scheme://user:password@host`. The user may be empty or hold an `@`. It runs
    # to the last `@`, as it may hold any character. A port and an image's digest are no password.
    "@": rf"://[^/\s:\[\"]{{0,256}}+:(?![\d{GAP}]++[,;)]?[/\s\"'])([^\t\r\n]{{1,256}})@(?!sha256:)",
    # A long user name with no password is a token.
    "http": r"https?://([\w-]{24,256})@",
    # Go's `user:password@tcp(host)/name`.
    "@tcp": r":(?!//)(\S{1,256})@tcp[46]?\(",
    "@unix(": r":(?!//)(\S{1,256})@unix\(",
    # The credentials of an HTTP header, unless a command gives them. In prose, a word follows.
    "uthorization": r"(?i)authorization\W{1,6}(?:bearer|basic|token) ++(?!\$\()([^\s\"'\\]+)",
    "earer ": rf"\b[Bb]earer ++(?![A-Za-z][a-z]{{0,15}}(?:[\s\"',.)]|\Z))([\w.~+/={GAP}-]+)",
    # Passwords on a command line, and in SQL.
    "curl": rf"curl{_BETWEEN}(?:-u|--user)[\s=][\\\"']*+[^\s:]{{0,256}}+:(?!\$)([^\s\"'\\]+)",
    "mysql": rf"\bmysql\w*{_BETWEEN}-p{_WORD}",
    "mariadb": rf"\bmariadb{_BETWEEN}-p{_WORD}",
    "login": rf"\b(?:docker|podman|az|registry)\slogin{_BETWEEN}-p[ \t]+{_WORD}",
    "sshpass": rf"\bsshpass\s+-p\s*{_WORD}",
    "redis-cli": rf"\bredis-cli{_BETWEEN}-a[ \t]+{_WORD}",
    "machine": rf"\blogin +\S+\s+password +{_WORD}",  # .netrc
    "ldap": rf"\bldap[a-z]+{_BETWEEN}-w[ \t]+{_WORD}",
    "htpasswd": rf"\bhtpasswd +-\w*b\w* +(?:[^\s|;&>]+ +){{1,4}}(?![|;&>]){_WORD}",
    "requirepass": rf"\brequirepass[ \t]+{_WORD}",
    "SecureString": rf"ConvertTo-SecureString +(?:-String +)?(?!-){_WORD}",
    "chpasswd": rf"echo +\\?[\"']?[^\s:]{{1,64}}:{_PIPED}chpasswd",
    "-stdin": rf"echo +(?:-n +)?\\?[\"']?{_PIPED}[^\r\n|]{{0,256}}--password-stdin",
    " '": r"(?i)\b(?:password|identified(?: with \w+)? by) '((?:[^'\r\n]|'')+)'",
    "PASSWORD ": r"\bPASSWORD \\?\"([^\"\\\r\n]+)",
    "IDENTIFIED BY ": rf"IDENTIFIED BY (?!'|RANDOM|PASSWORD){_WORD}",
}
