"""Reaching a cluster as kubectl would: kubeconfigs, a pod's account, and credential plugins."""
