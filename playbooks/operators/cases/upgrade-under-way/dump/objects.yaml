---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Partial, version: 4.16.3, startedTime: '2026-03-10T11:00:00Z'}, {state: Completed, version: 4.15.9}],
    conditions: [{type: Progressing, status: 'True', reason: Working, message: 'Working towards 4.16.3: 700 of 900
          done (77% complete), waiting on console', lastTransitionTime: '2026-03-10T11:00:00Z'}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: console}, status: {conditions: [{type: Available,
        status: 'True', reason: AsExpected, lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Progressing, status: 'True',
        reason: Working, message: Working, lastTransitionTime: '2026-03-10T11:50:00Z'}], versions: [{name: operator,
        version: 4.15.9}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: console, generation: 1, namespace: openshift-console},
  spec: {replicas: 2, selector: {matchLabels: {app: console}}}, status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2,
    readyReplicas: 2}}
---
{apiVersion: v1, kind: Pod, metadata: {name: console-5d8f-0, labels: {app: console, pod-template-hash: 5d8f}, ownerReferences: [
      {apiVersion: apps/v1, kind: ReplicaSet, name: console-5d8f, controller: true}], namespace: openshift-console},
  spec: {containers: [{name: console, image: 'registry.example.com/console:1'}], nodeName: node-a}, status: {phase: Running,
    conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: console, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: console-5d8f-1, labels: {app: console, pod-template-hash: 5d8f}, ownerReferences: [
      {apiVersion: apps/v1, kind: ReplicaSet, name: console-5d8f, controller: true}], namespace: openshift-console},
  spec: {containers: [{name: console, image: 'registry.example.com/console:1'}], nodeName: node-a}, status: {phase: Running,
    conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: console, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: console-operator, generation: 1, namespace: openshift-console-operator},
  spec: {replicas: 1, selector: {matchLabels: {app: console-operator}}}, status: {observedGeneration: 1, replicas: 1,
    updatedReplicas: 1, readyReplicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: console-operator-5d8f-0, labels: {app: console-operator, pod-template-hash: 5d8f},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: console-operator-5d8f, controller: true}], namespace: openshift-console-operator},
  spec: {containers: [{name: console-operator, image: 'registry.example.com/console-operator:1'}], nodeName: node-a},
  status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}],
    containerStatuses: [{name: console-operator, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
