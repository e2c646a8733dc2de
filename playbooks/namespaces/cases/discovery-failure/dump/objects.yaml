apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: [{type: NamespaceDeletionDiscoveryFailure, status: 'True', reason: DiscoveryFailed,
       message: 'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs:
         audit.acme.io/v1alpha1: the server is currently unable to handle the request', lastTransitionTime: '2026-03-10T11:00:00Z'},
     {type: NamespaceContentRemaining, status: 'False', reason: ContentRemoved, message: All content successfully removed,
       lastTransitionTime: '2026-03-10T11:00:00Z'}]}
