import json
import re

import pytest

from bot.model import masking
from bot.model.diffs import step_details
from bot.model.kinds import DEPLOYMENT
from bot.model.masking import mask
from bot.model.plans import Change, Step
from bot.model.withholding import concealed, without_withheld


@pytest.mark.parametrize(
    "line",
    [
        "password=hunter2secret",
        'DB_PASSWORD: "hunter2secret and more"',
        '{\\"api_key\\":\\"hunter2secret\\"}',
        "Authorization: Bearer hunter2secret",
        "authorization: basic hunter2secret",
        "dial postgres://app:hunter2secret@db:5432/x",
        "--client-secret hunter2secret --verbose",
        "GET /x?access_token=hunter2secret&y=1",
        "got xoxb-1-hunter2secret",
        "got sha256~hunter2secret",
        *(
            f"got {start}hunter2secret"
            for start in ("xapp-", "ghp_", "glpat-", "sk-live-", "sk_live_", "AIza")
        ),
        "posted to https://hooks.slack.com/services/hunter2",
        "sent Basic Xhunter2secret",
        "eyJhbGciOiJ.eyJhunter2secret.sig",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2secret\n-----END RSA PRIVATE KEY-----",
        "DB_PASS=hunter2",
        "password: hunter",
        "password: hunter and gatherer",
        "failed to check password: hunter is too short",
        "failed to log in with token: hunter was refused",
        "failed to use token: hunter2secret is not valid",
        "loaded secret: hunter from the vault",
        "client_secret: hunter/gatherer",
        "token:hunter2secret",
        "password=not-hunter2",
        "password: invalid-hunter2",
        'password: "no hunter2 here"',
        'password="hunter2secr…',
        "failed to get token: token=hunter2secret expired",
        "token: invalid password: hunter2",
        "app:token:hunter2secret",
        "authorization: token hunter2secret",
        "Bearer Xhunter2secret",
        "Bearer Abc-hunter2secret",
        "https://x-access-token:a/hunter2@git.example.com",
        "https://x-access-token:12/hunter2@git.example.com",
        "cannot open app:hunter2@tcp(db:3306)/orders",
        "SECRET_KEY_BASE=hunter2",
        'password="it\'s hunter2"',
        'password="a\\"hunter2"',
        "container password: hunter2",
        "Secret shop/db-password: hunter2",
        "Pod shop/web token: hunter2",
        "Pod shop/web DB_PASSWORD: hunter2",
        "token: 401hunter2",
        "Command '['mysql', '-phunter2']' returned non-zero exit status 1.",
        'err="deadline exceeded" cmd=["redis-cli","-a","hunter2"]',
        'Liveness probe failed: command timed out: "sh -c mysql -phunter2 -e \\"select 1\\"" timed out after 1s',
        'Liveness probe failed: command "redis-cli -a hunter2 ping" timed out',
        'Readiness probe failed: command "redis-cli -a hunter2 pi…',
        'Liveness probe failed: command timed out: "redis-cli -a hunter2 pi…',
        'Exec lifecycle hook ([login hunter2]) for Container "web" in Pod "a" failed - error: '
        "command 'login hunter2' exited with 1: , message: \"\"",
        'exec: "mysql -phunter2": executable file not found in $PATH: unknown',
        'exec: \\"/bin/login hunter2\\": stat /bin/login hunter2: no such file or directory',
        'denied: {"name":"web","args":["-p","hunter2"],"image":"web:1"}',
        'denied: {"env":[{"name":"DB","value":"a \\"hunter2\\""}]}',
        'denied: "{\\"command\\":[\\"login\\",\\"hunter2\\"],'
        '\\"env\\":[{\\"name\\":\\"A\\",\\"value\\":\\"hunter2\\"}]}"',
        'core.Container{Name:"web", Command:[]string{"login", "hunter2"}, '
        'Env:[]core.EnvVar{core.EnvVar{Name:"A", Value:"hunter2"}}}',
        "container &Container{Name:web,Command:[login hunter2],Args:[],"
        "Env:[]EnvVar{EnvVar{Name:A,Value:hunter2,ValueFrom:nil,},},} start failed",
    ],
)
def test_credentials_are_masked(line):
    assert "hunter" not in mask(line)
    assert mask(mask(line)) == mask(line)


@pytest.mark.parametrize(
    "line",
    [
        'secret "db-credentials" not found',
        'secrets is forbidden: User "system:serviceaccount:a:b" cannot list resource "secrets"',
        'Get "https://192.0.2.10:8443/healthz": context deadline exceeded',
        "Basic authentication is off",
        "Basic Authentication failed",
        "failed to fetch token: connection refused",
        "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
        'failed to fetch oauth token: Post "https://auth.example.com/token": dial tcp: i/o timeout',
        "failed to refresh token: keycloak returned 503",
        "error getting credentials: exec: executable aws not found",
        "could not read password: EOF",
        "invalid token: signature is invalid",
        "Error: secret: not found",
        'failed to get secret: secrets "db" is forbidden: User "a" cannot get resource',
        'failed to load secret: "db-credentials" not found',
        "couldn't get secret: shop/db-credentials",
        "failed to sync secret cache: timed out waiting for the condition",
        "couldn't find key password in Secret shop/db",
        'MountVolume.SetUp failed for volume "a" : failed to fetch token: serviceaccounts "a" not found',
        'User "system:serviceaccount:vault-secret:default" cannot list resource "pods"',
        'Get "http://token:8080/healthz": EOF',
        'Back-off pulling image "registry.example.com/team/get-token:1.2"',
        "docker://web:1.2@sha256:0123456789abcdef",
        "Access denied for user 'app'@'192.0.2.7' (using password: YES)",
        "automountServiceAccountToken: false",
        '{"password": null, "token": ""}',
        "SyntaxError: Unexpected token: '<'",
        "--token flag is required",
        "--db-password must be set",
        "Authorization: token expired",
        "oauth2: cannot fetch token: 401 Unauthorized",
        "failed to fetch anonymous token: 503 Service Unavailable",
        "failed to fetch token: i/o timeout",
        "failed to retrieve credentials: AccessDenied: Not authorized to perform sts:AssumeRole",
        "failed to parse private_key: asn1: structure error",
        "invalid token: jwt malformed",
        "invalid bearer token: Token has been invalidated",
        "/entry.sh: line 3: DB_PASSWORD: unbound variable",
        "/entry.sh: 3: API_TOKEN: parameter not set",
        "stat /etc/db/password: input/output error",
        "error: command 'gcc' failed with exit status 1",
        "Job refresh-token: BackoffLimitExceeded: Job has reached the specified backoff limit",
        "Deployment shop/registry-credentials: 0 of 2 pods are ready",
        'container "a" in pod "get-token": waiting to start',
        'Failed to pull image "registry.example.com:5000/team/get-token:1.2": not found',
        'Back-off pulling image "get-token:1.2"',
        "dial tcp: lookup vault-token:8200: no such host",
        'exec: "serve": executable file not found in $PATH',
        'exec: "/bin/serve": stat /bin/serve: no such file or directory: unknown',
        'unknown command "serve" for "app"',
        'spec.template.metadata.labels: Invalid value: {"app":"a"}: `selector` does not match template `labels`',
    ],
)
def test_ordinary_evidence_is_kept(line):
    assert mask(line) == line


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "piece", ["\\", '"', "command '", 'command "', "Invalid value: {", "token: ", "a.b/", "://token:1" * 9]
)
def test_a_hostile_line_takes_no_time(piece):
    assert mask(f'command "{piece * 4000} token:x')


def test_what_follows_a_quoted_command_is_kept():
    said = 'Liveness probe failed: command timed out: "{}" timed out after 1s'
    assert mask(said.format("check hunter2")) == said.format("[masked]")


def details(before, after):
    def template(container):
        return {"spec": {"containers": [{"name": "web", **container}]}}

    change = Change("/spec/template", template(before), template(after))
    return step_details(Step("patch", DEPLOYMENT.resource, DEPLOYMENT.ref("web", "shop"), changes=(change,)))


def test_a_diff_shows_that_withheld_values_change():
    def container(version):
        headers = [{"name": "X-Any", "value": f"hunter{version}"}]
        return {
            "image": f"web:{version}",
            "args": ["-p", f"hunter{version}"],
            "env": [{"name": "MODE", "value": f"hunter{version}"}, {"name": "SAME", "value": "hunter"}],
            "livenessProbe": {"exec": {"command": [f"hunter{version}"]}},
            "readinessProbe": {"httpGet": {"httpHeaders": headers}},
        }

    assert details(container(2), container(1)) == [
        "containers[web].image: web:2 → web:1",
        'containers[web].args: ["[masked]", "[masked]"] → ["[masked]", "[masked]"]',
        "containers[web].env[MODE].value: [masked] → [masked]",
        'containers[web].livenessProbe.exec.command: ["[masked]"] → ["[masked]"]',
        "containers[web].readinessProbe.httpGet.httpHeaders[X-Any].value: [masked] → [masked]",
    ]


def test_a_diff_tells_false_from_zero():
    assert details({"tty": 0}, {"tty": False}) == ["containers[web].tty: 0 → false"]


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("DB", "postgres://app:hunter2@db.shop:5432/orders?key=hunter2", "[masked] at db.shop:5432"),
        ("DB", "jdbc:mysql://db/orders?password=hunter2", "[masked] at db"),
        ("DB", "postgres://app:12/hunter2@db/orders", "[masked]"),
        ("DB", "https://api/x?password=a@hunter2", "[masked]"),
        ("DB_HOST", "db.shop.svc", "db.shop.svc"),
        ("REDIS_ADDR", "redis:6379", "redis:6379"),
        ("DB_PORT", "5432", "5432"),
        ("LOGIN", "admin:1234", "[masked]"),
        ("PASSPORT", "hunter2", "[masked]"),
        ("SUPPORT", "hunter2", "[masked]"),
    ],
)
def test_of_a_variable_only_an_address_is_shown(name, value, shown):
    assert concealed(("env",), [{"name": name, "value": value}]) == [{"name": name, "value": shown}]


def test_custom_resources_are_withheld_alike_and_references_are_not():
    source = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}
    harmless = {"env": [source], "environment": "prod", "description": "A shop", "secretName": "tls"}
    harmless["featureFlags"] = {"checkout": True}
    spec = {"extraArgs": {"p": "hunter2"}, "envVars": {"A": "hunter2"}, "db": {"adminPassword": "hunter2"}}

    assert "hunter2" not in json.dumps(concealed(("spec",), spec))
    assert concealed(("spec",), harmless) == harmless


def test_a_message_loses_what_it_quotes_even_when_cut_short():
    obj = {"args": ["login --as hunter2secret"], "env": [{"name": "PIN", "value": "4711"}]}

    assert without_withheld("4711 and hunter2secret are weak", obj) == "[masked] and [masked] are weak"
    assert "hunt" not in without_withheld("too long: hunte…", obj)


def test_a_message_keeps_the_names_of_the_object_and_its_fields():
    main = {"name": "main", "args": ["count containers hunter2"], "resources": {"limits": {"memory": "1Gi"}}}
    main["env"] = [{"name": "APP", "value": "cart"}, {"name": "STORE", "value": "memory"}]
    obj = {"metadata": {"name": "cart-api"}, "spec": {"containers": [main]}}
    said = '"cart-api" is invalid: spec.containers[0]: {} is over the memory limit'

    assert without_withheld(said.format("hunter2"), obj) == said.format("[masked]")


def spellings(parsed):
    """What every match of a parsed pattern spells out, in lower case, with a dot for what can vary."""
    found = {""}
    for operation, argument in parsed:
        if operation.name == "LITERAL":
            parts = {chr(argument).lower()}
        elif operation.name == "IN" and all(kind.name == "LITERAL" for kind, _ in argument):
            parts = {chr(code).lower() for _, code in argument}
        elif operation.name == "SUBPATTERN":
            parts = spellings(argument[-1])
        elif operation.name == "BRANCH":
            parts = {each for branch in argument[1] for each in spellings(branch)}
        else:
            parts = {"."}
        found = {start + part for start in found for part in parts}
    return found


@pytest.mark.parametrize(
    ("patterns", "stems"),
    [(masking._QUOTED_SPECS, masking._SPEC_STEMS), (masking._LABELS, masking._LABEL_STEMS)],
    ids=["quoted specs", "labels"],
)
def test_no_pattern_can_match_text_that_is_passed_over_for_lack_of_a_stem(patterns, stems):
    for pattern in patterns:
        for spelling in spellings(re._parser.parse(pattern.pattern)):
            assert any(stem in spelling for stem in stems), pattern.pattern


@pytest.mark.parametrize("start", ["AKIA", "ASIA"])
def test_an_aws_key_id_is_masked(start):
    assert mask(f"as {start}{'A1' * 8} there") == "as [masked] there"
