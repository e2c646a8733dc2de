code: autoscaler-without-metrics
about: A HorizontalPodAutoscaler cannot get its metrics, so it has stopped scaling.
watch: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
# ScalingDisabled, for a target that is scaled to zero on purpose, is no fault.
when: >-
  object.status.conditions.exists(c,
    c.type == "ScalingActive" && c.status == "False" && c.reason.matches("^FailedGet.*Metric$"))
since: object.status.conditions.filter(c, c.type == "ScalingActive")[0].lastTransitionTime
hold: 15m
depth: 75
title: Autoscaler ${object.metadata.name} has no metrics
summary: >-
  HorizontalPodAutoscaler ${object.metadata.namespace}/${object.metadata.name} gets no metrics, so
  ${object.spec.scaleTargetRef.kind} ${object.spec.scaleTargetRef.name} no longer scales with its load.
evidence:
  - >-
    ${object.status.conditions.filter(c, c.type == "ScalingActive").map(c, c.reason + ": " + c.message)[0]}
advice: >-
  ${object.status.conditions.exists(c, has(c.message) && c.message.contains("missing request for"))
  ? "Utilisation is a share of the request, so set that request on every container, injected sidecars too."
  : "Check that the metrics API is installed and answers, that it has this metric, and that the pods are ready."}
no_fix: The autoscaler resumes by itself once it gets metrics.
blame:
  # A missing request is the workload's own mistake, whatever state the metrics API is in.
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    name: >-
      ${object.status.conditions
      .filter(c, c.type == "ScalingActive" && !(has(c.message) && c.message.contains("missing request for")))
      .map(c, c.reason.contains("Resource") ? "v1beta1.metrics.k8s.io"
      : c.reason.contains("External") ? "v1beta1.external.metrics.k8s.io"
      : "v1beta1.custom.metrics.k8s.io")[0]}
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    name: >-
      ${object.status.conditions.exists(c, c.reason.matches("^FailedGet(Pods|Object)Metric$"))
      ? "v1beta2.custom.metrics.k8s.io" : ""}
  # Pods that do not run have no metrics.
  - apiVersion: apps/v1
    kind: Deployment
    name: >-
      ${object.spec.scaleTargetRef.kind == "Deployment" && object.status.conditions.exists(c,
      c.message.matches("no metrics returned|did not receive metrics|no pods returned"))
      ? object.spec.scaleTargetRef.name : ""}
  - apiVersion: apps/v1
    kind: StatefulSet
    name: >-
      ${object.spec.scaleTargetRef.kind == "StatefulSet" && object.status.conditions.exists(c,
      c.message.matches("no metrics returned|did not receive metrics|no pods returned"))
      ? object.spec.scaleTargetRef.name : ""}
