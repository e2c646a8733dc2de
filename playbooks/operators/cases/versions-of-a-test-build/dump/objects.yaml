---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 0.0.1-snapshot},
    history: [{state: Completed, version: 0.0.1-snapshot}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: dns}, status: {conditions: [{type: Available,
        status: 'True', reason: AsExpected, lastTransitionTime: '2026-03-10T11:00:00Z'}], versions: [{name: operator,
        version: 0.0.1-snapshot}, {name: dns, version: 0.0.1-snapshot_openshift}]}}
