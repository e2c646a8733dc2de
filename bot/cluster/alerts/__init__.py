"""Reads a cluster's Alertmanager."""
