"""Wires the parts into the running service."""
