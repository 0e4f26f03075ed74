"""Secrets and harmless values as people write them, each in a base and in an override.

`@@` stands for the value that differs between the two. It is a plain word, which is masked only
where it is known to be a secret. Tokens are put together here, so that no scanner reports them.
"""

import pytest

from tests.hardening.leaks import block, resource

TAIL = "@@0a1B2c3D4e5F6g7H8i9J0k1L2m3N4o"


def local(rest, value='"@@"', **files):
    """The override changes `local.x`, which `rest` reads."""
    return block("locals", f"x = {value}"), rest, files


def alone(text, **files):
    return text, "", files


def line(*lines, **files):
    return alone(resource(*lines), **files)


def text(string):
    return line("a = <<-EOT", *string.split("\n"), "EOT")


def named(name, value='"@@"'):
    return alone(block(f'variable "{name}"', f"default = {value}"))


def token(*pieces):
    return line(f'a = "{"".join(pieces)}"')


def password(expression, value='"@@"', **files):
    return local(
        block('resource "aws_db_instance" "d"', f"password = {expression}"), value, **files
    )


USERS = '{ app = { pin = "@@", role = "reader" } }'
ROLES = '{ app = { pin = "1234-x", role = "@@" } }'
SECRETS = {
    "suffix": password('"${local.x}-1"'),
    "lower": password("lower(local.x)"),
    "element": password("element(local.x, 1)", '["a", "@@"]'),
    "decoded": password("jsondecode(local.x).pin", 'jsonencode({ pin = "@@" })'),
    "decoded text": password("yamldecode(local.x).pin", '"pin: @@"'),
    "loop": password("[for u in local.x : u.pin][0]", USERS),
    "splat": password("one(values(local.x)[*].pin)", USERS),
    "zipmap": password('zipmap(["a"], local.x)["a"]', '["@@"]'),
    "digest": password('substr(sha256("${local.x}/db"), 0, 16)'),
    "format": password('format("%s%d", local.x, 1)'),
    "split": password('split(":", local.x)[1]', '"me:@@"'),
    "directive": password('"%{ for p in local.x }${p}%{ endfor }"', '["@@"]'),
    "template variable": password('templatefile("t", { a = local.x })', t="${a}!"),
    "flattened for_each": local(
        resource(
            "for_each = { for e in flatten([for n, u in local.x : [{ n = n, p = u.pin }]]) :"
            " e.n => e }",
            "password = each.value.p",
        ),
        USERS,
    ),
    "key in a loop": local(resource("a = [for u in local.x : { password = u.pin }]"), USERS),
    "through terraform_data": local(
        block('resource "terraform_data" "t"', "input = local.x")
        + resource('password = "${terraform_data.t.output}!"')
    ),
    "through an argument": local(
        block('resource "acme_seed" "t"', "text = local.x")
        + resource("password = acme_seed.t.text")
    ),
    "element of a secret": local(
        block('resource "kubernetes_secret" "s"', "data = { pin = local.x }")
    ),
    "entry of a map of secrets": local(resource("secrets = { db = local.x }")),
    "only tested elsewhere": local(
        resource('password = "${local.x}-1"', 'count = local.x == "" ? 0 : 1')
    ),
    "beside a shown part": local(
        resource('password = "${local.x.app.pin}-1"', "role = local.x.app.role"), USERS
    ),
    "passed on as a secret": local(
        block("locals", 'y = "${local.x}-1"') + resource("password = local.y", "a = local.y")
    ),
    "template in the module": local(
        resource('a = templatefile("${path.module}/t", { a = local.x })'), t="db:\n password: ${a}"
    ),
    "template with a loop": local(
        resource('a = templatefile("t", { all = local.x })'),
        USERS,
        t="%{ for u in all }CREATE USER u PASSWORD '${u.pin}';%{ endfor }",
    ),
    "template named by a local": local(
        block("locals", 'f = "t"') + resource("a = templatefile(local.f, { a = local.x })"),
        t="export API_TOKEN=${a}",
    ),
    "template named in part": line(
        'a = templatefile("t${terraform.workspace}", { a = "@@" })', tdefault="pwd=${a}"
    ),
    "templatestring": local(
        block("locals", 't = "password: $${a}"')
        + resource("a = templatestring(local.t, { a = local.x })")
    ),
    "join": line('a = join("", ["password: ", "@@"])'),
    "join with a sign": local(resource('a = join("=", ["DB_PASS", local.x])')),
    "replace": line('a = replace(file("t"), "__A__", "@@")', t="password: __A__"),
    "template in a computed directory": local(
        resource('a = templatefile("t/${lower("A")}/b.conf", { a = local.x })'),
        **{"t/a/b.conf": "password: ${a}"},
    ),
    "template with a computed path": local(
        resource('a = templatefile(abspath("t/a.tftpl"), { a = local.x })'),
        **{"t/a.tftpl": "password: ${a}"},
    ),
    "template in a template": local(
        resource('a = templatefile("t", { b = local.x })'),
        t='${templatefile("u", { a = b })}',
        u="password: ${a}",
    ),
    "deep in a sensitive output": local(
        block('output "o"', "sensitive = true", "value = { for k, v in local.x : k => [v] }"), USERS
    ),
    "key from a local": local(
        block("locals", 'k = "password"') + resource("a = { (local.k) = local.x }")
    ),
    "key from a variable file": local(
        block('variable "k"') + resource('a = { "${var.k}" = local.x }'),
        **{"terraform.tfvars": 'k = "token"'},
    ),
    "key that a loop makes": local(
        resource('a = { for k, v in local.x : "${k}_password" => v }'), '{ app = "@@" }'
    ),
    "label from a local": local(
        block("locals", 'n = "DB_PASSWORD"') + resource("a = [{ name = local.n, value = local.x }]")
    ),
    "block's label from a local": local(
        block("locals", 'n = "DB_PASSWORD"') + resource("name = local.n", "value = local.x")
    ),
    "part of an argument that is a secret": local(
        block('resource "acme_seed" "t"', 'text = "${local.x}-1"')
        + resource("password = acme_seed.t.text")
    ),
    "key of a set": local(resource("for_each = toset(local.x)", "password = each.key"), '["@@"]'),
    "key of a zipmap": line('a = zipmap(["user", "password"], ["me", "@@"])'),
    "GitHub": token("gh", "p_", TAIL),
    "GitHub, fine-grained": token("github_", "pat_11ABCDEFG0abcdefghijkl_", TAIL),
    "GitLab": token("gl", "pat-", TAIL),
    "GitLab runner": token("gl", "rt-", TAIL),
    "Slack": token("xo", "xb-1234567890-", TAIL),
    "Stripe": token("sk", "_live_", TAIL),
    "Google": token("AI", "zaSy", TAIL),
    "AWS": token("AK", "IA", "ABCDEFGHIJKLMNOP:", TAIL, "/+a"),
    "Vault": token("hv", "s.", TAIL),
    "HCP Terraform": token("Abcdefghijklmn.at", "lasv1.", TAIL),
    "npm": token("np", "m_", TAIL),
    "SendGrid": token("S", "G.", TAIL, ".", TAIL),
    "JWT": token("ey", "JhbGciOiJIUzI1NiJ9.ey", "JzdWIiOiIxIn0.", TAIL),
    "Slack's webhook": token("https://hooks.sl", "ack.com/services/T0/B0/", TAIL),
    "Discord's webhook": token("https://disc", "ord.com/api/webhooks/1/", TAIL),
    "Teams' webhook": token("https://a.webhook.off", "ice.com/webhookb2/", TAIL),
    "Stripe, prod": token("rk", "_prod_", TAIL),
    "OpenAI, admin": token("sk-", "admin-", TAIL),
    "Entra": token("abc8", "Q~", TAIL),
    "Doppler": token("dp.", "st.prod.", TAIL, "abcde"),
    "Tailscale": token("tsk", "ey-auth-k1-", TAIL),
    "Grafana": token("gl", "sa_", TAIL),
    "SAS": token("https://a.blob.core.windows.net/c?sv=2022-11-02&s", "ig=", TAIL, "%3D"),
    "Bearer": line('headers = { X-Auth = "Bearer @@1" }'),
    "Bearer of a local": local(resource('a = "Bearer ${local.x}"')),
    "mysql": text("mysql -h db -u root -p@@ app < init.sql"),
    "mysqldump": text("mysqldump -u root \\\n  -p'@@' app"),
    "docker login": text("docker login -u ci -p @@ registry.example.com"),
    "SQL": text("ALTER ROLE app WITH LOGIN PASSWORD '@@';"),
    "MySQL's SQL": text("CREATE USER 'a'@'%' IDENTIFIED BY '@@';"),
    "Go DSN": line('a = "app:@@@tcp(db:3306)/app"'),
    "sshkey": alone(block('module "m"', 'source = "git::ssh://git@h/r?ref=v1&sshkey=@@"')),
    **{
        name: named(name)
        for name in (
            *("db_password_prod", "SECRET_KEY_BASE", "github_pat", "slack_webhook_url"),
            *("admin_password_eu_west", "datadog_api_key_staging", "token_v2", "sentry_dsn"),
            *("dd_app_key", "gitlab_token_ci", "registryCreds", "password_for_replica"),
        )
    },
    "api_keys": named("api_keys", '["@@"]'),
    "tokens": named("deploy_tokens", '{ eu = "@@" }'),
    "GitHub's secret": alone(
        block('resource "github_actions_secret" "s"', 'plaintext_value = "@@"')
    ),
    "Vault's secret": alone(
        block('resource "vault_generic_secret" "s"', 'data_json = jsonencode({ a = "@@" })')
    ),
    "Doppler's secret": local(block('resource "doppler_secret" "s"', "value = local.x")),
    "manifest": line('manifest = { kind = "Secret", stringData = { a = "@@" } }'),
    "encoded manifest": line('yaml_body = yamlencode({ kind = "Secret", data = { a = "@@" } })'),
    "manifest as text": text("kind: Secret\nmetadata:\n  name: a\nstringData:\n  a: @@"),
    "flag": line('key = "region"', 'value = "@@"', "sensitive = true"),
    "GitLab's flag": line('value = "@@"', "masked = true"),
    "flag in an object": line('a = [{ value = "@@", sensitive = true }]'),
    "type in a block": line("env {", 'type = "SecureString"', 'value = "@@"', "}"),
    "basic credentials": local(
        resource('h = { Authorization = "Basic ${base64encode(local.x)}" }')
    ),
    "sensitive variables": line('sensitive_config_vars = { A = "@@" }'),
    "chpasswd": text('echo "root:@@" | chpasswd'),
    "template_file": alone(
        block('data "template_file" "t"', 'template = "pwd: $${a}"', 'vars = { a = "@@" }')
    ),
    "name in a format": line('a = format("%s=%s", "PASSWORD", "@@")'),
    "joined lists": local(resource('a = join(": ", concat(["password"], [local.x]))')),
    "column": line('a = csvdecode("user,password\\nme,@@")'),
    "command as a list": line('a = ["mysql", "-u", "root", "-p@@"]'),
    "command in JSON": text('{"command": ["redis-server", "--requirepass", "@@"]}'),
    "command in YAML": text("args:\n  - --password\n  - @@"),
    "option with one dash": text('New-User -Password "@@"'),
    "value before its label": text('[{"value": "@@", "name": "DB_PASSWORD"}]'),
    "flag in YAML": text("- key: a\n  value: @@\n  sensitive: true"),
    "label in XML": text('<add key="DbPassword" value="@@" />'),
    "value on the next line": text("password:\n  @@\nuser: a"),
    "list in YAML": text("api_keys:\n- @@"),
    "list in JSON": text('{"tokens": ["@@"]}'),
    "map in YAML": text("secrets:\n  db: @@"),
    "argument of a call": text("define('DB_PASSWORD', '@@');"),
    "Dockerfile": text("ENV DB_PASSWORD @@"),
    "manifest in a script": text("f() {\nkind: Secret\nrefs:\n  - a\ndata:\n  a: @@\n}"),
    "htpasswd": text("htpasswd -bc /etc/h admin @@ && true"),
    "ldap": text("ldapsearch -D cn=a -w @@"),
    "netrc": text("machine h login a password @@"),
    "piped": text('echo "@@" | docker login -u a --password-stdin'),
    "compared": line('a = acme_db.b.password != "@@"'),
    "copy of a secret": line('password = "@@-1"', 'command = "login admin @@-1"'),
}

HARMLESS = {
    "stage": local(resource('password = "${local.x}-${uuid()}"', 'name = "db-${local.x}"')),
    "stage in a child": local(
        resource('password = "${local.x}-1"')
        + block('module "m"', 'source = "./m"', "v = local.x"),
        **{"m/main.tf": block('variable "v"') + resource("name = var.v")},
    ),
    "host in a secret": local(
        resource("secret_string = jsonencode({ host = local.x })", "host = local.x")
    ),
    "condition": password('local.x == "prod" ? uuid() : null'),
    "key": password("lookup({}, local.x, null)"),
    "index": password("element([uuid()], length(local.x))"),
    "neighbour in a loop": password("[for u in local.x : u.pin][0]", ROLES),
    "neighbour that a loop keeps": password(
        "{ for k, v in local.x : k => lower(v) }.pin", '{ pin = "1234-x", user = "@@" }'
    ),
    "neighbour that a loop looks up": password(
        "{ for k, v in { pin = 1, user = 1 } : k => local.x[k] }.pin",
        '{ pin = "1234-x", user = "@@" }',
    ),
    "name of a file": local(resource("private_key = file(local.x)", "count = 0")),
    "other variable of a template": line(
        'a = templatefile("t", { a = path.root, b = "@@" })', t="password: ${a}\nhost: ${b}"
    ),
    "input of another call": local(
        block('module "a"', 'source = "./m"', 'v = "1234-x"')
        + block('module "b"', 'source = "./m"', "v = local.x")
        + resource("password = module.a.o"),
        **{"m/main.tf": block('variable "v"') + block('output "o"', "value = var.v")},
    ),
    "bucket in a parameter": local(
        block('resource "aws_s3_bucket" "b"', "bucket = local.x")
        + block('resource "aws_ssm_parameter" "p"', "value = aws_s3_bucket.b.bucket")
    ),
    **{
        name: named(name)
        for name in (
            *("existingSecret", "allow_credentials", "password_policy", "token_endpoint"),
            *("secret_rotation_days", "api_key_source", "private_key_algorithm", "tls_secret"),
            *("secrets_manager_prefix", "password_parameter", "db_secret_name", "max_tokens"),
            *("access_token_validity", "secret_store", "compat", "imagePullSecrets", "bypass"),
            *("credentials_file", "secretKeyRef", "creation_token", "webhook_name", "http_path"),
        )
    },
    "alias": line('encryption_key = "alias/@@"'),
    "ARN": line('secret = "arn:aws:secretsmanager:eu-west-1:1:secret:@@"'),
    "Google's key": line('encryption_key = "projects/p/locations/eu/keyRings/r/cryptoKeys/@@"'),
    "alias of a local": local(resource("encryption_key = local.x"), '"alias/@@"'),
    "path": line('credentials = "~/.config/gcloud/@@.json"'),
    "path in a script": text("export DB_PASSWORD=/run/secrets/@@"),
    "reference": line('env = { DB_PASSWORD = "op://infra/db/@@" }'),
    "prose": line('description = "Bearer tokens for @@"'),
    "port of mysql": text("mysql -h @@ -P 3306 -p"),
    "next command": text("docker login --password-stdin && mkdir -p /srv/@@"),
    "config map": line('manifest = { kind = "ConfigMap", data = { a = "@@" } }'),
    "config map beside a secret": text("kind: Secret\n---\nkind: ConfigMap\ndata:\n  a: @@"),
    "item after a secret's": text("- name: TOKEN\n  valueFrom: a\n- value: @@\n  name: HOST"),
    "name in other mapping": text("metadata:\n  name: db-password\nspec:\n  data: @@"),
    "pointer in YAML": text("password:\n  secretKeyRef:\n    name: @@"),
    "word after a secret's": line('a = ["run", "--password", "x-1", "--host", "@@"]'),
    "key that is part of a secret": local(
        resource("for_each = toset(local.x)", 'password = "${each.key}-${uuid()}"'), '["@@"]'
    ),
    "ordinary key from a local": local(
        block("locals", 'k = "host"') + resource("a = { (local.k) = local.x }")
    ),
    "name that also names a secret": local(
        block("locals", "name = local.x") + resource("secret = local.name", "a = local.name")
    ),
    "negated option": line('a = ["--no-password", "@@"]'),
    "flag that is off": line('value = "@@"', "sensitive = false"),
    "name of a secret": alone(block('resource "github_actions_secret" "s"', 'secret_name = "@@"')),
}


def outputs(case, module, run):
    changed, rest, files = case
    base = changed.replace("@@", "canaryone") + rest
    module({"main.tf": base, "override.tf": changed.replace("@@", "canarytwo"), **files})
    as_json = run("preview", "--format", "json")
    assert as_json.json["modules"][0]["blocks"], as_json.words
    return run("preview", "--full", "--no-values").words.lower(), as_json.words.lower()


@pytest.mark.parametrize("name", SECRETS)
def test_secret_is_masked(name, module, run):
    for output in outputs(SECRETS[name], module, run):
        assert "canary" not in output and "(sensitive)" in output


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_value_is_shown(name, module, run):
    for output in outputs(HARMLESS[name], module, run):
        assert "canaryone" in output and "canarytwo" in output
