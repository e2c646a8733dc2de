"""Runs playbooks and turns their findings into incidents."""
