"""Reads the files that people collect from clusters."""
