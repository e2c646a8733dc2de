"""Finds where a repository holds a live field, and edits it there."""
