"""Finds the root cause of cluster failures, and fixes them on approval in Slack."""
