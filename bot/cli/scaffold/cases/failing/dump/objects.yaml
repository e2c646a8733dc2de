# Any dump will do here, such as the output of `kubectl get -o yaml`.
apiVersion: @API_VERSION@
kind: @KIND@
metadata: {name: example, namespace: shop, uid: "1"}
status:
  conditions:
    - {type: Ready, status: "False", message: What its controller says, lastTransitionTime: "2026-03-10T11:00:00Z"}
