apiVersion: servicecatalog.k8s.io/v1beta1
kind: ClusterServiceBroker
metadata: {name: queues, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {url: 'https://queues.example.com'}
status: {conditions: [{type: Ready, status: 'True', reason: FetchedCatalog, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: servicecatalog.k8s.io/v1beta1
kind: ClusterServiceClass
metadata: {name: q1, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {clusterServiceBrokerName: queues, externalName: queue}
---
apiVersion: servicecatalog.k8s.io/v1beta1
kind: ServiceBroker
metadata: {name: local, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {url: 'https://local.example.com'}
status: {conditions: [{type: Ready, status: 'False', reason: ErrorFetchingCatalog, message: 'Error fetching catalog.
        Error getting broker catalog: dial tcp 192.0.2.7:443: connect: connection refused', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: servicecatalog.k8s.io/v1beta1
kind: ServiceClass
metadata: {name: q1, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {serviceBrokerName: local, externalName: queue}
---
apiVersion: servicecatalog.k8s.io/v1beta1
kind: ServiceInstance
metadata: {name: jobs, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {serviceClassRef: {name: q1}}
status: {conditions: [{type: Ready, status: 'False', reason: ErrorCallingProvision, message: 'The provision call
        failed and will be retried: dial tcp 192.0.2.7:443: connect: connection refused', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: servicecatalog.k8s.io/v1beta1
kind: ServiceBinding
metadata: {name: jobs, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {instanceRef: {name: jobs}}
status: {conditions: [{type: Ready, status: 'False', reason: ErrorInstanceNotReady, message: Binding cannot begin
        because referenced ServiceInstance is not ready, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
