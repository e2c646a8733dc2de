apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: main, creationTimestamp: '2026-03-01T12:00:00Z', namespace: olm}
spec: {image: 'registry.example.com/main:v4'}
status: {connectionState: {address: 'main.olm.svc:50051', lastObservedState: READY}}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: kafka, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {name: kafka, channel: stable, source: main, sourceNamespace: olm}
status: {conditions: [{type: ResolutionFailed, status: 'True', reason: ConstraintsNotSatisfiable, message: 'constraints
        not satisfiable: no operators found in channel stable of package vault in the catalog referenced
        by subscription vault, subscription vault exists'}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: vault, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {name: vault, channel: stable, source: main, sourceNamespace: olm}
status: {conditions: [{type: ResolutionFailed, status: 'True', reason: ConstraintsNotSatisfiable, message: 'constraints
        not satisfiable: no operators found in channel stable of package vault in the catalog referenced
        by subscription vault, subscription vault exists'}]}
