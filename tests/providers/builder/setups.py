"""What each provider needs before it plans, and values for types that probing cannot find."""

import io
import json
import tarfile
from itertools import product

from tests.providers.sandbox import FILES, MOCK_TLS_HOST, MOCK_URL, NO_UUID

# A default with one of these values comes from the provider's argument of that name.
INHERITED = {"region": "eu-north-1", "project": "inherited-project", "zone": "eu-north-1-a"}

AWS = {
    "access_key": "fake",
    "secret_key": "fake",
    "skip_credentials_validation": True,
    "skip_metadata_api_check": "true",
    "skip_requesting_account_id": True,
    "max_retries": 1,
    "s3_use_path_style": True,
    "http_proxy": MOCK_URL,
    "https_proxy": MOCK_URL,
}

_FARMS = f"/subscriptions/{NO_UUID}/resourceGroups/group/providers/Microsoft.Web/serverFarms"
_SERVICE_PLANS = {
    f"{_FARMS}/{name}": {"name": name, "tier": tier}
    for name, tier in [("B1", "Basic"), ("S1", "Standard"), ("Y1", "Dynamic")]
}


def configuration(provider):
    """Fake keys, with every endpoint at the mock."""
    azure = {
        "metadata_host": MOCK_TLS_HOST,
        "tenant_id": NO_UUID,
        "client_id": NO_UUID,
        "client_secret": "fake",
        "use_cli": False,
        "use_msi": False,
    }
    settings = {
        "aws": AWS | {"region": INHERITED["region"]},
        "azuread": azure,
        "azurerm": {
            **azure,
            "subscription_id": NO_UUID,
            "resource_provider_registrations": "none",
            "features": [{}],
        },
        # Without a universe of its own, it looks up the user's address.
        "google": {**INHERITED, "access_token": "fake", "universe_domain": "localhost"},
        "kubernetes": {"host": MOCK_URL},
        "helm": {"kubernetes": [{"host": MOCK_URL}]},
        "vault": {
            "address": MOCK_URL,
            "token": "fake",
            "max_retries": 0,
            "skip_child_token": True,
            "skip_get_vault_version": True,
            "vault_version_override": "1.21.0",
        },
    }
    if provider == "azurerm":
        # A function app looks up its service plan while it plans.
        FILES.update({path: {"sku": sku, "properties": {}} for path, sku in _SERVICE_PLANS.items()})
    if provider == "helm":
        _publish_charts()
    return settings.get(provider, {})


def made_up(type_name):
    """What the state holds for some attributes that a first plan leaves unknown."""
    if type_name.startswith("time_"):
        names = ["id", "rfc3339", "base_rfc3339", "rotation_rfc3339"]
        return dict.fromkeys(names, "2030-01-01T00:00:00Z")
    return dict.fromkeys(["id", "arn"], "arn:aws:iam::123456789012:role/made")


def _publish_charts():
    """`helm_release` downloads its chart while it plans."""
    entries = {"one": [], "two": []}
    for name, version in [*product(entries, ["1.0.0", "2.0.0"]), ("two", "3.0.0")]:
        chart = {"apiVersion": "v2", "name": name, "version": version}
        path = f"/{name}-{version}.tgz"
        entries[name].append(chart | {"urls": [MOCK_URL + path]})
        text, archive = json.dumps(chart).encode(), io.BytesIO()
        member = tarfile.TarInfo(f"{name}/Chart.yaml")
        member.size = len(text)
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.addfile(member, io.BytesIO(text))
        FILES[path] = archive.getvalue()
    for repository in ["/a", "/b"]:
        FILES[f"{repository}/index.yaml"] = {"apiVersion": "v1", "entries": entries}


def _containers(image):
    return json.dumps([{"name": "app", "image": image, "memory": 128}])


# By the path of an argument. At the top level, the other edits are repeated under each value.
SAMPLES = {
    "aws_ecr_lifecycle_policy.policy": [
        json.dumps({"rules": [{"rulePriority": priority, "selection": {}}]}) for priority in (1, 2)
    ],
    "aws_ecs_task_definition.container_definitions": [_containers("a:1"), _containers("a:2")],
    "aws_elasticache_cluster.engine_version": ["6.2", "7.0"],
    "aws_elasticache_replication_group.engine_version": ["6.2", "7.0"],
    "aws_lightsail_instance.availability_zone": ["eu-north-1a", "eu-north-1b"],
    "aws_s3_directory_bucket.bucket": ["one--eun1-az1--x-s3", "two--eun1-az1--x-s3"],
    "azurerm_linux_function_app.service_plan_id": list(_SERVICE_PLANS),
    "azurerm_monitor_activity_log_alert.location": ["global", "westeurope"],
    "azurerm_redis_cache.capacity": [1, 2],
    "azurerm_windows_function_app.service_plan_id": list(_SERVICE_PLANS),
    "helm_release.chart": ["one", "two"],
    "helm_release.repository": [f"{MOCK_URL}/a", f"{MOCK_URL}/b"],
    "helm_release.version": ["1.0.0", "2.0.0"],
    **{
        f"{type}.{name}_permission": ["0600", "0644"]
        for type in ("local_file", "local_sensitive_file")
        for name in ("file", "directory")
    },
}
# What the least configuration of a type or a block sets, besides what its schema requires.
BASES = {
    "aws_elasticache_cluster": {"engine": "redis"},
    "aws_lb_target_group": {"port": 80, "protocol": "HTTP", "vpc_id": "vpc-1"},
    "aws_alb_target_group": {"port": 80, "protocol": "HTTP", "vpc_id": "vpc-1"},
    "aws_s3_directory_bucket": {"location": [{"name": "eun1-az1"}]},
    "aws_vpc_ipam": {"operating_regions": [{"region_name": INHERITED["region"]}]},
    "azurerm_redis_cache": {"sku_name": "Standard", "family": "C"},
    "helm_release": {"repository": f"{MOCK_URL}/a"},
}
