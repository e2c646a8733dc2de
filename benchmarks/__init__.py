"""Runs the real service beside kopf and a bare reader. `make bench`; docs/performance.md has the method."""
