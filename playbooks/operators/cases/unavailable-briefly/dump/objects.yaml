---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Completed, version: 4.16.3}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: console}, status: {conditions: [{type: Available,
        status: 'False', reason: Down, message: 'RouteHealthAvailable: Get "https://console.apps.example.com": EOF',
        lastTransitionTime: '2026-03-10T11:59:00Z'}], versions: [{name: operator, version: 4.16.3}]}}
