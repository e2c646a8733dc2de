code: argo-application-set-failing
about: An Argo CD ApplicationSet cannot generate or update its applications.
watch: {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet}
when: >-
  object.status.conditions.exists(c, c.type == "ErrorOccurred" && c.status == "True")
  && !has(object.metadata.deletionTimestamp)
since: object.status.conditions.filter(c, c.type == "ErrorOccurred")[0].lastTransitionTime
hold: 10m
depth: 55
title: ApplicationSet ${object.metadata.name} cannot generate its applications
summary: >-
  ApplicationSet ${object.metadata.namespace}/${object.metadata.name} cannot generate its applications:
  ${object.status.conditions.filter(c, c.type == "ErrorOccurred")[0].message}
evidence:
  - ErrorOccurred=True (${object.status.conditions.filter(c, c.type == "ErrorOccurred")[0].reason})
advice: Correct the generator or template that the message names. Do not delete the set, since its applications go with it.
no_fix: The fault lies in its generators or their sources.
