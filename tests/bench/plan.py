"""Times `preview` beside one `terraform plan`. The provider has only a mock to talk to.

The benchmark runs this in a network namespace of its own.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.bench.measure import PREVIEW, Job, medians
from tests.providers.sandbox import sandbox

EXAMPLE = Path(__file__).parents[2] / "examples" / "vpc"
PROVIDER = """
provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "fake"
  secret_key                  = "fake"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
"""


def main(terraform, plugins, rounds, result):
    with sandbox() as (home, environment):
        # The plan runs as a user's would, without the sandbox's tuning of Go.
        environment = {k: v for k, v in environment.items() if k not in ("GOMAXPROCS", "GOGC")}
        planned = shutil.copytree(EXAMPLE, home / "vpc")
        (planned / "provider.tf").write_text(PROVIDER)
        init = [terraform, "init", f"-plugin-dir={plugins}"]
        subprocess.run(init, cwd=planned, env=environment, check=True, stdout=subprocess.DEVNULL)
        plan = Job([terraform, "plan", "-input=false"], planned, environment=environment)
        jobs = Job(PREVIEW, EXAMPLE), plan
        medians(1, *jobs)  # Warm up.
        Path(result).write_text(json.dumps(medians(int(rounds), *jobs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
