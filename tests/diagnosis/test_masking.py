import pytest

from bot.model.diffs import concealed, step_details
from bot.model.kinds import DEPLOYMENT
from bot.model.masking import mask
from bot.model.plans import Change, Step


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
        "eyJhbGciOiJ.eyJhunter2secret.sig",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2secret\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_are_masked(line):
    assert "hunter2" not in mask(line)


@pytest.mark.parametrize(
    "line",
    [
        'secret "db-credentials" not found',
        'secrets is forbidden: User "system:serviceaccount:a:b" cannot list resource "secrets"',
        'Get "https://192.0.2.10:8443/healthz": context deadline exceeded',
        "Basic authentication is off",
    ],
)
def test_ordinary_evidence_is_kept(line):
    assert mask(line) == line


def test_a_template_diff_shows_what_changes_and_hides_secret_variables():
    def template(image, password):
        return {
            "spec": {
                "containers": [
                    {"name": "web", "image": image, "env": [{"name": "DB_PASSWORD", "value": password}]}
                ]
            }
        }

    change = Change("/spec/template", template("web:2", "new"), template("web:1", "old"))
    assert step_details(
        Step("patch", DEPLOYMENT.resource, DEPLOYMENT.ref("web", "shop"), changes=(change,))
    ) == [
        "containers[web].image: web:2 → web:1",
        "containers[web].env[DB_PASSWORD].value: [masked] → [masked]",
    ]


def test_an_argument_after_a_secret_flag_is_hidden():
    assert concealed(("args",), ["--db-pass", "hunter2", "--port", "80"]) == [
        "--db-pass",
        "[masked]",
        "--port",
        "80",
    ]
