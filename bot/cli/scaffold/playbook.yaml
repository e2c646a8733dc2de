code: @CODE@
watch: {apiVersion: @API_VERSION@, kind: @KIND@}
# CEL, over `object` and `now`. A missing field is no match.
when: object.status.conditions.exists(c, c.type == "Ready" && c.status == "False")
since: object.status.conditions.filter(c, c.type == "Ready")[0].lastTransitionTime
hold: 10m
severity: warning
summary: @KIND@ ${object.metadata.name} is not ready
evidence:
  - ${object.status.conditions.filter(c, c.type == "Ready")[0].message}
advice: Say here what the person on call should do.
