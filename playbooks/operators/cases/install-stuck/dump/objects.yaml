---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Partial, version: 4.16.3, startedTime: '2026-03-10T09:00:00Z'}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: console}, status: {conditions: [{type: Available,
        status: 'False', reason: Down, message: 'RouteHealthAvailable: Get "https://console.apps.example.com": EOF',
        lastTransitionTime: '2026-03-10T10:00:00Z'}], versions: [{name: operator}]}}
