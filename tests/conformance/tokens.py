"""One token of a small repository is edited. If we then say that nothing changes, plans agree."""

import json
import re
import shutil
import subprocess
from random import Random
from typing import NamedTuple

from tests.conformance import product
from tests.conformance.trials import Result

ALL_CLEAR = "nothing changes in effect"
# A value that reaches nothing stands on a line with the word `unused`.
FILES = {
    "README.md": "How to plan these roots.\n",
    "app/main.tf": """
# The web tier.
variable "nodes" { type = number }
variable "tier" { type = string }
variable "stage" { type = string }
variable "greeting" { type = string }
variable "unused_size" { default = 4 }
locals {
  limits = yamldecode(file("${path.module}/data/limits.yaml"))
}
resource "terraform_data" "node" {
  count = var.nodes
  input = [var.tier, local.limits.cpu, templatefile("data/motd.tpl", { stage = var.stage })]
  provisioner "local-exec" { command = "sh scripts/setup.sh ${var.greeting}" }
  provisioner "local-exec" { command = file("scripts/${var.tier}.sh") }
  provisioner "local-exec" { command = templatefile("scripts/tell.tpl", { id = self.id }) }
}
data "local_file" "policy" { filename = "${path.module}/data/policy.json" }
resource "terraform_data" "policy" { input = data.local_file.policy.content }
""",
    "app/terraform.tfvars": 'stage = "blue" # until the switch\ngreeting = "hello"\n',
    "app/env/test.tfvars": 'nodes = 1\ntier = "small"\nunused_size = 5\n',
    "values/app.tfvars": 'nodes = 3\ntier = "large"\n',
    "app/data/limits.yaml": "# Per node.\ncpu: 2\nunused_memory: 512\n",
    "app/data/motd.tpl": "Welcome to ${stage}\n",
    "app/data/policy.json": '{"allow": "read"}\n',
    "app/scripts/setup.sh": "echo ready\n",
    "app/scripts/small.sh": "echo small\n",
    "app/scripts/large.sh": "echo large\n",
    "app/scripts/tell.tpl": "echo ${id}\n",
    "cloud/main.tf": """
variable "region" { type = string }
variable "queue_id" { type = string }
variable "zones" { type = number }
provider "aws" { region = var.region }
resource "aws_sqs_queue" "jobs" {}
import {
  to = aws_sqs_queue.jobs
  id = var.queue_id
}
module "net" {
  source  = "example/net/aws"
  version = "1.2.0"
  zones   = var.zones
}
""",
    "cloud/prod.auto.tfvars": 'region = "north"\nqueue_id = "jobs"\nzones = 2\n',
    "cloud/prod.tfbackend": 'key = "cloud"\n',
    "cloud/.terraform.lock.hcl": """
provider "registry.terraform.io/hashicorp/aws" {
  version = "6.4.0"
  hashes  = ["h1:unused"]
}
""",
    "live/root.hcl": """
locals {
  shared = read_terragrunt_config(find_in_parent_folders("shared.hcl")).locals
}
remote_state {
  backend = "local"
  config  = { path = "${get_terragrunt_dir()}/main.tfstate" }
}
inputs = { team = local.shared.team }
""",
    "live/shared.hcl": 'locals {\n  team = "core"\n  unused_name = "spare"\n}\n',
    "live/db/terragrunt.hcl": """
# The orders database.
include { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../modules//db" }
inputs = { size = 20 }
""",
    "live/cache/terragrunt.hcl": """
terraform { source = "git::file:///nowhere/modules.git//cache?ref=v1" }
iam_role = "deployer"
inputs   = { shards = 2 }
""",
    "modules/db/main.tf": """
terraform {
  backend "local" {}
}
variable "size" { type = number }
variable "team" { type = string }
resource "terraform_data" "db" { input = [var.size, var.team] }
""",
}
_GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
_MOST_DRAWS = 200


class Edit(NamedTuple):
    file: str
    start: int
    end: int

    @property
    def text(self):
        old = FILES[self.file]
        token = old[self.start : self.end]
        new = str(int(token) + 1) if token.isdigit() else f"{token}x"
        return old[: self.start] + new + old[self.end :]

    @property
    def line(self):
        text = FILES[self.file]
        return text[text.rfind("\n", 0, self.start) + 1 : text.index("\n", self.end)]

    @property
    def is_in_comment(self):
        text = FILES[self.file]
        return self.file.endswith(".md") or "#" in text[: self.start].rpartition("\n")[2]

    def __str__(self):
        return f"{self.file}: `{FILES[self.file][self.start : self.end]}` in `{self.line.strip()}`"


EDITS = [
    Edit(name, *token.span()) for name, text in FILES.items() for token in re.finditer(r"\w+", text)
]


def commit_files(top):
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text.encode())
    for arguments in (["init"], ["add", "."], ["commit", "-m", "start"]):
        subprocess.run([*_GIT, *arguments], cwd=top, check=True, capture_output=True)


def is_all_clear(top, edit):
    """What the preview says with the edit made, which is then undone."""
    (top / edit.file).write_bytes(edit.text.encode())
    done = product.run("preview", "-r", "--since", "HEAD", "--exit-code", directory=top)
    (top / edit.file).write_bytes(FILES[edit.file].encode())
    assert done.status in (0, 1), (str(edit), done.errors)
    return ALL_CLEAR in " ".join(done.output.decode().split())


def token_trial(seed, terragrunt, engine, scratch):
    """Draws edits until one gets the all-clear. Those in comments need no engine to tell."""
    top = scratch / "repository"
    commit_files(top)
    edits = [edit for edit in EDITS if not edit.is_in_comment and _roots_of(edit, terragrunt)]
    for edit in Random(seed).sample(edits, min(len(edits), _MOST_DRAWS)):
        if is_all_clear(top, edit):
            edited = shutil.copytree(top, scratch / "edited")
            (edited / edit.file).write_bytes(edit.text.encode())
            before, after = (_plans(each, edit, terragrunt, engine) for each in (top, edited))
            assert before and all(before), "the repository cannot be planned"
            differences = [] if before == after else [f"the plans differ after {edit}"]
            return Result([f"in {_roots_of(edit, terragrunt)}"], differences)
    return Result([], ["no edit got the all-clear"])


def _roots_of(edit, terragrunt):
    """The root in `cloud` and the unit with a remote source would take a network to plan."""
    if edit.file.startswith(("app/", "values/")):
        return "a root"
    if terragrunt and edit.file.startswith(("live/", "modules/")) and "cache" not in edit.file:
        return "a unit"
    return None


def _plans(top, edit, terragrunt, engine):
    if _roots_of(edit, terragrunt) == "a unit":
        return [_changes(_plan_of_unit(top / "live/db", terragrunt, engine))]
    plans = []
    for environment in ("app/env/test.tfvars", "values/app.tfvars"):
        shutil.copy(top / environment, top / "app/chosen.auto.tfvars")
        plans.append(_changes(engine.plan(top / "app", ["local"]).plan))
    return plans


def _plan_of_unit(unit, terragrunt, engine):
    environment = engine.environment | {"TG_TF_PATH": engine.program, "TG_NON_INTERACTIVE": "true"}
    plan = unit / "plan"
    for arguments in (["plan", "-input=false", f"-out={plan}"], ["show", "-json", plan]):
        done = subprocess.run(
            [terragrunt, *arguments], cwd=unit, env=environment, capture_output=True, timeout=600
        )
        if done.returncode:
            return None
    return json.loads(done.stdout)


def _changes(plan):
    return plan and {each["address"]: each["change"] for each in plan["resource_changes"]}
