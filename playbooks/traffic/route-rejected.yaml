code: route-rejected
about: Every router that has judged an OpenShift Route refuses it.
watch: {apiVersion: route.openshift.io/v1, kind: Route}
# With several routers, one that admits it is enough.
when: >-
  size(object.status.ingress) > 0 && !has(object.metadata.deletionTimestamp) &&
  object.status.ingress.all(i, i.conditions.exists(c, c.type == "Admitted" && c.status == "False"))
since: object.status.ingress[0].conditions.filter(c, c.type == "Admitted")[0].lastTransitionTime
depth: 38
title: Route ${object.metadata.name} is rejected by the router
summary: >-
  Route ${object.metadata.namespace}/${object.metadata.name} is not served, as the router rejects it:
  ${object.status.ingress[0].conditions.filter(c, c.type == "Admitted")[0].reason}.
evidence:
  - >-
    Admitted=False (${object.status.ingress[0].conditions.filter(c, c.type == "Admitted")[0].reason}):
    ${object.status.ingress[0].conditions.filter(c, c.type == "Admitted")[0].message}
  - Its host is ${object.spec.host}
  - The router is ${object.status.ingress[0].routerName}
advice: >-
  Mend what the message names. Where the host is taken, the oldest Route keeps it: choose another host, or agree on
  it with that Route's owner, since deleting theirs takes their site down.
no_fix: Who gets a host, and with which certificate, is for the owners to settle.
