import importlib
import pkgutil
import re
from datetime import timedelta
from pathlib import Path

import pytest

import bot.settings
from bot.errors import UserError
from bot.settings import schema
from bot.settings.loading import load_settings, load_tokens

PAGES = ("configuration.md", "pull-requests.md", "paging.md", "alerts.md")
DOCS = "\n".join(
    page.read_text() for page in (Path(__file__).parents[2] / "docs").iterdir() if page.name in PAGES
)


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8"):
        (tmp_path / "settings.yaml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "settings.yaml")

    return loaded


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_channel_is_required_and_nothing_is_allowed_by_default(load, tmp_path, encoding):
    settings = load("slack:\r\n  channel: C1\r\napprovers:\r\n", encoding)
    assert (settings.approvers, settings.enables("bump-probe")) == ([], False)
    assert settings.database == f"sqlite:///{tmp_path}/svcat-bot.db"


def test_the_environment_overrides_the_file(load, monkeypatch):
    for name, value in {
        "SLACK__CHANNEL": "C2",
        "APPROVERS": "U1, S2",
        "HOLD": "1m30s",
        "FIXES": "all",
        "HTTP__PORT": "9",
    }.items():
        monkeypatch.setenv(f"SVCAT_{name}", value)
    settings = load("slack: {channel: C1, teams: [T1]}\nhold: 5")
    assert (settings.slack.channel, settings.slack.teams, settings.http.port) == ("C2", ["T1"], 9)
    assert (settings.hold, [rule.ids for rule in settings.approvers]) == (
        timedelta(seconds=90),
        [["U1"], ["S2"]],
    )
    assert settings.enables("anything")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("aprovers: [U1]", ":2: aprovers: no such key; did you mean approvers?"),
        ("approvers: ['@someone']", "is not a Slack user id"),
        ("hold: soon", ":2: hold: 'soon' is not a duration"),
        ("digests: [{cron: '0 25 * * *'}]", "is not a cron schedule"),
        ("digests: [{cron: '@daily', timezone: Mars}]", "is not a time zone"),
        ("clusters: [{name: a}, {name: a}]", "a name of its own"),
        ("ignore: [{reason: all}]", "would ignore everything"),
        ("slack: {channel: C2}", ":2: not valid YAML: slack is given twice"),
        ("routes: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, message, load):
    with pytest.raises(UserError, match=re.escape(message)):
        load(f"slack: {{channel: C1}}\n{line}\n")


def test_tokens_come_from_files_and_a_swap_is_noticed_without_showing_them(load, tmp_path, monkeypatch):
    (tmp_path / "bot-token").write_text("xoxb-1\n")
    slack = load("slack: {channel: C1, bot_token_file: bot-token}").slack
    monkeypatch.setenv("SLACK_APP_TOKEN", "xoxb-secret")
    with pytest.raises(UserError, match="begins with xapp-") as raised:
        load_tokens(slack)
    assert "secret" not in str(raised.value)
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-1")
    assert load_tokens(slack).bot == "xoxb-1"


def test_the_docs_name_every_setting_and_their_examples_load(load):
    modules = pkgutil.iter_modules(bot.settings.__path__, "bot.settings.")
    models = [
        each
        for module in modules
        for each in vars(importlib.import_module(module.name)).values()
        if isinstance(each, type) and issubclass(each, schema.Section | schema.Settings)
    ]
    assert not [
        key for model in models for key in model.model_fields if not re.search(rf"[`.]{key}[`.]", DOCS)
    ]
    for example in re.findall(r"```yaml\n(.*?)```", DOCS, re.DOTALL):
        assert load(example if "slack:" in example else f"slack: {{channel: C1}}\n{example}").slack.channel


@pytest.mark.parametrize(
    ("receiver", "message"),
    [
        ("{routing_key_file: key}", "the key 'type' is required"),
        ("{type: pagerduty, routing_key_file: key, severities: []}", "choose critical, warning or both"),
    ],
)
def test_a_receiver_without_a_type_or_a_severity_is_refused(load, receiver, message):
    with pytest.raises(UserError, match=message):
        load(f"slack: {{channel: C1}}\nnotifiers: [{receiver}]")
