"""A lane with a forge, PagerDuty and a webhook's receiver. The test plays the reviewer and Argo CD."""

from contextlib import suppress

import yaml

from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.receivers import PagerDutyServer, WebhookServer
from tests.chaos.lane import PATIENCE, Lane
from tests.support.github import GitHubServer
from tests.support.gitlab import GitLabServer
from tests.support.widgets import GROUP, broken_widget

ARGO = "argoproj.io"


class ConnectedLane(Lane):
    async def connect(self, stack):
        self.forge = await stack.enter_async_context(
            (GitLabServer if self.postgres else GitHubServer)().running()
        )
        self.pagerduty = await stack.enter_async_context(PagerDutyServer())
        self.webhook = await stack.enter_async_context(WebhookServer())
        self.in_git = {}  # how each widget's pull request is to end
        self.owned = set()  # the widgets that someone said they were on
        for bot in self.bots:
            options = {"severities": ["warning"], "pages_per_minute": 1000}
            folder = bot.config.parent.parent  # the same for both replicas, as it names the receiver
            bot.settings["notifiers"] = [
                it.setting(folder, **options) for it in (self.pagerduty, self.webhook)
            ]
            bot.settings["repositories"] = [self.forge.entry(folder)]

    async def break_widget_in_git(self, ending):
        name = f"g{len(self.in_git):04}"
        self.in_git[name] = ending
        widget, admin = broken_widget(name, self.namespace), self.stage.admin
        self.forge.repository.seed({f"{name}/widget.yaml": yaml.safe_dump(widget)})
        spec = {
            "source": {"repoURL": self.forge.url, "path": name, "targetRevision": "main"},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": self.namespace},
            "syncPolicy": {"automated": {"selfHeal": True}},
        }
        own_name = f"{self.namespace}-{len(self.in_git)}"
        application = manifest(
            "Application", own_name, self.namespace, api_version=f"{ARGO}/v1alpha1", spec=spec
        )
        listed = {"group": GROUP, "kind": "Widget", "namespace": self.namespace, "name": name}
        tracking = f"{own_name}:{GROUP}/Widget:{self.namespace}/{name}"
        widget["metadata"]["annotations"] = {f"argocd.{ARGO}/tracking-id": tracking}
        await self.insist(lambda: admin.ensure(application))
        await self.insist(lambda: admin.set_status(application, resources=[listed]))
        await self.insist(lambda: admin.ensure(widget))
        return name

    def pulls(self, name):
        return [pull for pull in self.forge.repository.pulls if f"/{name}" in pull.body]

    async def in_review(self, name):
        """It takes no further click."""
        await self.channel.card(name, button="undo", seconds=PATIENCE)
        return self.pulls(name)[0]

    async def sync(self, name, spec=None):
        """Applies what the tracked branch holds."""
        widget = yaml.safe_load(self.forge.repository.content(f"{name}/widget.yaml"))
        await self.insist(lambda: self.stage.admin.patch(widget, {"spec": spec or widget["spec"]}))

    def alerts(self, name):
        return [alert for alert in self.pagerduty.alerts if name in alert.summary]

    def notices(self, name):
        """What the webhook's receiver was told, with a repeated id counted once."""
        about = (
            it for it in self.webhook.messages.values() if it["data"]["incident"]["subject"]["name"] == name
        )
        return [message["type"].removeprefix("incident.") for message in about]

    async def told(self, name, action, seconds=PATIENCE):
        """Both receivers have heard. If they never do, the verdict counts it."""

        def heard():
            states = {"triggered" if action == "triggered" else alert.state for alert in self.alerts(name)}
            return action in states and action in self.notices(name)

        with suppress(TimeoutError):
            await until(heard, action, seconds)

    async def see_through(self, name):
        if name in self.in_git:
            await until(lambda: self.is_over(name), f"the end of {self.namespace}/{name}", PATIENCE)
        else:
            await super().see_through(name)
        await self.told(name, "resolved")
