"""A custom resource with a user's playbook. Its fix counts its own runs, so a repeated write would show."""

from bot.sandbox.admin import manifest

GROUP = "parts.example.com"
WIDGET_PLAYBOOK = """\
code: widget-broken
watch: {apiVersion: parts.example.com/v1, kind: Widget}
when: object.spec.broken
summary: Widget ${object.metadata.name} is broken
fixes:
  - id: mend-widget
    title: Count the repair, then make it
    steps:
      - patch: {/spec/repairs: "${object.spec.repairs + 1}"}
      - patch: {/spec/broken: false}
"""


def broken_widget(name, namespace="default"):
    return manifest("Widget", name, namespace, api_version=f"{GROUP}/v1", spec={"broken": True, "repairs": 0})
