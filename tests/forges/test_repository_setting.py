import pytest
from pydantic import ValidationError

from bot.settings.repositories import Repository


def entry(url, forge="gitea", **more):
    return Repository(url=url, forge=forge, token_file="token", **more)


@pytest.mark.parametrize(
    "pattern", ["https://git.example.com/platform/*", "git@git.example.com:Platform/dep*.git"]
)
def test_every_spelling_matches(pattern):
    for url in (
        "https://git.example.com/platform/deploy",
        "https://ci:secret@GIT.example.com:443/Platform/Deploy.git/",
        "http://git.example.com/platform/deploy.git",
        "ssh://git@git.example.com:2222/platform/deploy.git",
        "git@git.example.com:platform/deploy.git",
        "git.example.com:/platform/deploy",
    ):
        assert entry(pattern).name_of(url).lower() == "platform/deploy", url


@pytest.mark.parametrize("forge", ["github", "gitlab", "gitea"])
def test_a_pattern_reaches_no_other_host_or_owner(forge):
    for url in (
        "https://git.example.com.example.net/platform/deploy",
        "https://git.example.com@example.net/platform/deploy",
        "https://example.net#@git.example.com/platform/deploy",
        "https://example.net/git.example.com/platform/deploy",
        "https://git.example.com:8443/platform/deploy",
        "git@example.net:platform/deploy",
        "https://git.example.com/platform-two/deploy",
        "https://git.example.com/platform/../other/deploy",
        "https://git.example.com/platform/%2e%2e%2fother",
        "https://git.example.com/platform/...git",
        "https://git.example.com/platform/deploy?ref=x",
        "https://git.example.com/platform/*",
        "https://git.example.com/platform/",
        "oci://git.example.com/platform/deploy",
        "",
    ):
        assert entry("https://git.example.com/platform/*", forge).name_of(url) is None, url


def test_only_gitlab_has_subgroups():
    url = "git@git.example.com:platform/apps/deploy.git"
    names = [
        entry("https://git.example.com/platform/*", it).name_of(url) for it in ("gitlab", "github", "gitea")
    ]
    assert names == ["platform/apps/deploy", None, None]


def test_a_forge_served_from_a_folder():
    served = entry("https://example.com/git/platform/*", api_url="https://example.com/git/api/v1/")
    for url in ("https://example.com/git/platform/deploy", "git@example.com:platform/deploy"):
        assert served.name_of(url) == "platform/deploy"


def test_default_api_addresses():
    for url, forge, api in (
        ("git@github.com:acme/*", "github", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/*", "github", "https://api.github.com"),
        ("https://acme.ghe.com/acme/*", "github", "https://api.acme.ghe.com"),
        ("https://git.example.com/acme/*", "github", "https://git.example.com/api/v3"),
        ("ssh://git@gitlab.com:22/acme/*", "gitlab", "https://gitlab.com/api/v4"),
        ("http://127.0.0.1:3000/acme/*", "gitea", "http://127.0.0.1:3000/api/v1"),
    ):
        assert entry(url, forge).api == api


def test_bad_addresses_are_named():
    for url, cause in (
        ("https://*.example.com/platform/*", "not in its host"),
        ("platform/deploy", "not a repository's address"),
        ("https://git.example.com/platform/../*", "not a repository's address"),
        ("https://ci:secret@git.example.com/platform/*", "token_file"),
    ):
        with pytest.raises(ValidationError, match=cause):
            entry(url)
