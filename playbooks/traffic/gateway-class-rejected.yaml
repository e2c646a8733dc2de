code: gateway-class-rejected
about: A GatewayClass that Gateways use is refused by its controller.
watch: {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, namespaced: false}
related:
  gateways: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, namespace: "*"}
when: >-
  object.status.conditions.exists(c, c.type == "Accepted" && c.status == "False") &&
  related.gateways.exists(g, g.spec.gatewayClassName == object.metadata.name)
since: object.status.conditions.filter(c, c.type == "Accepted")[0].lastTransitionTime
hold: 10m
depth: 40
title: GatewayClass ${object.metadata.name} is refused by its controller
summary: >-
  GatewayClass ${object.metadata.name} is not accepted, so its Gateways are not set up:
  ${object.status.conditions.filter(c, c.type == "Accepted")[0].message}
evidence:
  - >-
    Accepted=False (${object.status.conditions.filter(c, c.type == "Accepted")[0].reason}):
    ${object.status.conditions.filter(c, c.type == "Accepted")[0].message}
  - Its controller is ${object.spec.controllerName}
advice: Mend what the message names, which is often the object in its parametersRef.
no_fix: Its parameters apply to every Gateway of the class.
