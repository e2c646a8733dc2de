"""Finds, imports and checks the playbooks that users write in Python."""
