---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Completed, version: 4.16.3}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: kube-scheduler}, status: {conditions: [
      {type: Available, status: 'True', reason: AsExpected, lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Degraded,
        status: 'True', reason: Impaired, message: 'NodeControllerDegraded: The master nodes not ready: node "node-b"
          not ready since 2026-03-10 11:00:00 +0000 UTC because NodeStatusUnknown (Kubelet stopped posting node
          status.)', lastTransitionTime: '2026-03-10T11:00:00Z'}], versions: [{name: operator, version: 4.16.3}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: openshift-kube-scheduler-operator, generation: 1, namespace: openshift-kube-scheduler-operator},
  spec: {replicas: 1, selector: {matchLabels: {app: openshift-kube-scheduler-operator}}}, status: {observedGeneration: 1,
    replicas: 1, updatedReplicas: 1, readyReplicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: openshift-kube-scheduler-operator-5d8f-0, labels: {app: openshift-kube-scheduler-operator,
      pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-kube-scheduler-operator-5d8f,
        controller: true}], namespace: openshift-kube-scheduler-operator}, spec: {containers: [{name: openshift-kube-scheduler-operator,
        image: 'registry.example.com/openshift-kube-scheduler-operator:1'}], nodeName: node-a}, status: {phase: Running,
    conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: openshift-kube-scheduler-operator, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b}, status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}}
