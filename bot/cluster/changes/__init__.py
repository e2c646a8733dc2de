"""Notices what people and tools change in a cluster."""
