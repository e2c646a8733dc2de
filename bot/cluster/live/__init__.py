"""Reads a live cluster."""
