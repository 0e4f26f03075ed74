"""Install the engines and the providers that the comparison needs, from conda-forge."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conformance import terragrunt
from tfoverride.providers.index import VERSIONS

# The versions that the recorded cases were run on.
ENGINE_VERSIONS = {"terraform": "1.15.5", "opentofu": "1.11.5"}
PROVIDERS = ("cloudinit", "local", "null", "random", "tls")
# The index's answers are compared with those of the version that they come from.
AWS = f"aws={VERSIONS['hashicorp/aws']}"
BENCHMARK_PEER = "tflint=0.62.1"
REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")


def install(directory, providers):
    packages = [f"{name}={version}" for name, version in ENGINE_VERSIONS.items()]
    packages += [f"terraform-provider-{name}" for name in providers]
    packages.append(BENCHMARK_PEER)
    record = directory / "installed.txt"
    optional = f"terragrunt={terragrunt.VERSION}"
    if record.exists() and {*packages, optional} <= set(record.read_text().split()):
        return
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        sys.exit("micromamba is not on PATH; install it, or put `terraform` and `tofu` on PATH")
    prefix = directory / "env"
    command = "install" if (prefix / "conda-meta").exists() else "create"
    options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"]
    if subprocess.run([micromamba, command, *options, *packages]).returncode:
        sys.exit("micromamba could not install the engines")
    if subprocess.run([micromamba, "install", *options, optional]).returncode:
        print(f"conda-forge has no {optional} for this platform, so its units will be skipped.")
    else:
        packages.append(optional)
    # Each engine looks for a provider under its own registry's name.
    for registry in REGISTRIES:
        link = directory / "mirror" / registry
        shutil.rmtree(link, ignore_errors=True)
        shutil.copytree(prefix / "plugins" / REGISTRIES[0], link, copy_function=_link)
    mirror = (directory / "mirror").as_posix()
    settings = (
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{mirror}"\n  }}\n}}\n'
    )
    (directory / "cli.tfrc").write_text(settings, encoding="utf-8")
    record.write_text("\n".join(packages) + "\n")


def _link(original, path):
    Path(path).hardlink_to(Path(original).resolve())


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.conformance.install", description=__doc__
    )
    parser.add_argument("directory", metavar="DIR", type=Path)
    parser.add_argument("--aws", action="store_true", help="also the AWS provider, which is large")
    arguments = parser.parse_args()
    install(arguments.directory.resolve(), [*PROVIDERS, *[AWS] * arguments.aws])
    print(f"The engines are in {arguments.directory}.")


if __name__ == "__main__":
    main()
