code: machine-config-pool-paused
about: A paused MachineConfigPool has kept an update from its nodes for more than two weeks.
watch: {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, namespaced: false}
when: >-
  object.spec.paused && object.status.machineCount > 0 &&
  object.status.conditions.exists(c, c.type == "Updated" && c.status == "False" &&
    now - timestamp(c.lastTransitionTime) > duration("336h"))
since: object.status.conditions.filter(c, c.type == "Updated")[0].lastTransitionTime
depth: 54
title: Machine config pool ${object.metadata.name} is still paused
summary: >-
  MachineConfigPool ${object.metadata.name} is paused and keeps an update from its nodes.
  That blocks minor upgrades, and on older releases the rotation of the kubelets' certificate authority.
evidence:
  - spec.paused is true, and Updated=False
  - ${object.status.updatedMachineCount} of ${object.status.machineCount} machines are updated
  - Its nodes run ${object.status.configuration.name} and wait for ${object.spec.configuration.name}
advice: Set spec.paused to false at a time when its nodes may reboot.
no_fix: Somebody paused it on purpose, and unpausing drains and reboots its nodes.
