"""Compiles playbooks written in YAML and CEL to the interface that the Python ones use."""
