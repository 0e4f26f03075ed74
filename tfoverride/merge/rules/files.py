"""Rules about files. They are settled while a module loads, so here are only their pages."""

from tfoverride.merge.step import Rule

FILE_NAME = Rule(
    "file-name",
    """An override file is called `override.tf` or ends in `_override.tf`.

    The suffix may also be `.tf.json`, and for OpenTofu `.tofu` or `.tofu.json`. Case matters,
    and a link counts by its own name. `my-override.tf` and `Override.tf` are ordinary files.

    main.tf:
        locals { size = 1 }
    my-override.tf:
        locals { size = 2 }
    """,
)
FILE_SKIPPED = Rule(
    "file-skipped",
    """Hidden files, other extensions and subdirectories are not read.

    A child module merges its own override files, and never its caller's.

    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size = 2 }
    z_override.tf.bak:
        locals { size = 3 }
    """,
)
TOFU_SHADOW = Rule(
    "tofu-shadow",
    """For OpenTofu, `x.tofu` hides all of `x.tf`, and `x.tofu.json` all of `x.tf.json`.

    That holds for ordinary files too. Terraform reads no `.tofu` file.

    main.tf:
        locals { size = 1 }
    override.tf:
        locals { size = 2 }
    override.tofu:
        locals { size = 3 }
    """,
)
ORDER = Rule(
    "order",
    """Ordinary files load first, then override files in byte order of their names.

    Each file applies from top to bottom and the last value wins. In byte order `10_` comes
    before `9_`, and capitals before `_` and small letters.

    main.tf:
        locals { size = 1 }
    10_override.tf:
        locals { size = 10 }
    9_override.tf:
        locals { size = 9 }
    """,
)
NATIVE_SYNTAX = Rule(
    "native-syntax",
    """An override file has the syntax of any other file.

    A byte order mark, CRLF, unquoted labels, one-line blocks, heredocs and names in any script
    are all fine. Setting an argument twice in one block is an error.

    main.tf:
        variable "size" { default = 1 }
    override.tf:
        variable size { default = 2 }
    """,
)
