---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Completed, version: 4.16.3}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: console}, status: {conditions: [{type: Available,
        status: Unknown, reason: Unmanaged, lastTransitionTime: '2026-03-10T11:00:00Z'}], versions: [{name: operator,
        version: 4.16.3}]}}
