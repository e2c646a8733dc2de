apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: main, creationTimestamp: '2026-03-01T12:00:00Z', namespace: olm}
spec: {image: 'registry.example.com/main:v4'}
status: {connectionState: {address: 'main.olm.svc:50051', lastObservedState: READY}}
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: partner, creationTimestamp: '2026-03-01T12:00:00Z', namespace: olm}
spec: {image: 'registry.example.com/partner:v4'}
status: {connectionState: {address: 'partner.olm.svc:50051', lastObservedState: TRANSIENT_FAILURE}}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: kafka, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {name: kafka, channel: stable, source: main, sourceNamespace: olm}
status: {conditions: [{type: ResolutionFailed, status: 'True', reason: ErrorPreventedResolution, message: 'failed
        to populate resolver cache from source partner/olm: failed to list bundles: rpc error: code =
        Unavailable'}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: vault, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {name: vault, channel: stable, source: main, sourceNamespace: olm}
status: {conditions: [{type: ResolutionFailed, status: 'True', reason: ErrorPreventedResolution, message: 'failed
        to populate resolver cache from source partner/olm: failed to list bundles: rpc error: code =
        Unavailable'}]}
