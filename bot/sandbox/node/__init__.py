"""A real kubelet and containerd, in namespaces that leave the host alone.

`python -m bot.sandbox.node COMMAND` runs a command inside the namespaces, where it can enter `node_cluster()`.
"""
