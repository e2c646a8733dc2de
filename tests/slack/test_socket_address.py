"""A socket that cannot be opened is one clear line in the log, however often it is tried."""

from structlog.testing import capture_logs

from bot.sandbox.processes import until


async def reconnect_after_two(slack, where, fault):
    """Returns what was logged meanwhile."""
    (before,) = slack.sockets
    slack.faults[where].extend([fault] * 2)
    with capture_logs() as logged:
        await slack.refresh_sockets()
        await until(lambda: slack.sockets and before not in slack.sockets, "a new connection", 8)
    return logged


async def test_a_refused_app_token_is_said_once_and_tried_again(start_leader, slack, caplog):
    await start_leader()
    logged = await reconnect_after_two(slack, "apps.connections.open", "invalid_auth")
    (line,) = (each for each in logged if each["log_level"] == "error")
    assert "SLACK_APP_TOKEN" in line["event"] and "Copy the token again" in line["reason"]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_refused_handshake_gets_a_new_address_and_its_ticket_is_not_logged(
    start_leader, slack, caplog
):
    await start_leader()
    logged = await reconnect_after_two(slack, "socket", "server-error")
    assert len(set(slack.handshakes)) == len(slack.handshakes) == 4
    (line,) = (each for each in logged if each["log_level"] == "error")
    assert "127.0.0.1" in line["reason"] and "503" in line["reason"]
    assert "ticket" not in f"{logged} {caplog.text}"
