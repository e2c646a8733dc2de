"""Kubernetes objects, cut down to the fields that playbooks read."""
