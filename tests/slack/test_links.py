"""Runbooks and dashboards on cards."""

from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.notify.links import filled_in
from bot.sandbox.slack.limits import walk
from bot.settings.links import LinkTemplate
from tests.support.channel import incident_of, text_of


def links_of(message):
    return {node["text"]: node["url"] for node in walk(message["blocks"]) if node.get("type") == "link"}


async def test_a_card_has_a_line_of_links_and_details_has_all(start_leader, channel):
    links = [
        {"text": "Runbook", "url": "https://wiki.example.com/{code}/{kind}?i={incident}"},
        {"text": "Others'", "url": "https://example.com/", "namespaces": ["web"]},
        {"text": "Unlabelled", "url": "https://example.com/{labels.tier}"},
        {"text": "Graphs", "url": "https://{cluster}.example.com/d?from={start}&to={end}"},
        {"text": "Everything about the team", "url": "https://example.com/{labels.example.com/team}"},
    ]
    leader = await start_leader(links=links)
    leader.fault("cart", labels={"example.com/team": "a/b"})
    card = await channel.card("cart is broken")
    (incident,) = await leader.incidents()
    start = (int(incident.since.timestamp()) - 900) * 1000
    assert links_of(card) == {
        "Runbook": f"https://wiki.example.com/broken/Fault?i={incident_of(card)}",
        "Graphs": f"https://prod-eu.example.com/d?from={start}&to=now",
    }
    assert "+1" in text_of(card)
    await channel.click(card, "details")
    assert links_of(await channel.modal())["Everything about the team"] == "https://example.com/a%2Fb"

    await leader.heal("cart")
    assert int(links_of(card)["Graphs"].rpartition("=")[2]) > start


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("./\\?#&=@:%{}<>| \na2é"), max_size=6))
@example("..")
def test_no_value_changes_the_shape_of_the_address(name):
    url = filled_in("https://example.com/a/{name}/b?q={name}&r=1", {"name": name})
    if not name.strip("."):
        assert url is None
        return
    parts = urlsplit(url)
    assert (parts.netloc, parts.fragment) == ("example.com", "")
    assert [unquote(each) for each in parts.path.split("/")] == ["", "a", name, "b"]
    assert parse_qs(parts.query) == {"q": [name], "r": ["1"]}


def test_a_cluster_that_is_no_host_name_gets_no_link():
    assert filled_in("https://{cluster}.example.com/", {"cluster": "admin@prod/eu"}) is None


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("https://example.com/{pod}", r"no placeholder \{pod\}; the known ones are \{code\}, \{cluster\}"),
        ("https://example.com/{code", "encloses no placeholder"),
        ("https://{namespace}.example.com/", "may stand in the host"),
        ("https://example.com{name}", "may stand in the host"),
        ("https://me:pw@example.com/", "cannot hold a user name"),
    ],
)
def test_a_template_that_cannot_work_is_refused(url, message):
    with pytest.raises(ValidationError, match=message):
        LinkTemplate(text="Runbook", url=url)
