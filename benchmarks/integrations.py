"""Switches on all that the settings can, each against a server on loopback."""

from contextlib import asynccontextmanager

from benchmarks import objects
from bot.sandbox.receivers import PagerDutyServer, WebhookServer
from tests.support.alertmanager import RealAlertmanager, alert


@asynccontextmanager
async def everything_on(folder, kubeconfig):
    """Yields the settings. Alertmanager has an alert for each of the first twenty workloads that crash."""
    alertmanager = RealAlertmanager(folder)
    (folder / "forge-token").write_text("none")
    crashing = [number for number in range(2000) if objects.is_unhealthy(number)]
    async with PagerDutyServer() as pagerduty, WebhookServer() as webhook:
        try:
            await alertmanager.start()
            await alertmanager.fire(
                *(
                    alert("KubePodCrashLooping", namespace=objects.namespace_of(n), deployment=f"app-{n:05}")
                    for n in crashing
                )
            )
            cluster = {
                "name": "bench",
                "kubeconfig": str(kubeconfig),
                "alertmanager": {"url": alertmanager.url},
            }
            yield {
                "clusters": [cluster],
                "notifiers": [pagerduty.setting(folder), webhook.setting(folder)],
                "repositories": [
                    {
                        "url": "https://git.example.com/platform/*",
                        "forge": "gitea",
                        "api_url": webhook.url,  # never called: no workload here comes from Git
                        "token_file": str(folder / "forge-token"),
                    }
                ],
                "links": [{"text": "Runbook", "url": "https://wiki.example.com/{code}"}],
                "config_map_changes": True,
                "digests": [{"cron": "0 9 * * 1-5"}],
            }
        finally:
            await alertmanager.stop()
