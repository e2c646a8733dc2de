"""Judges a plan by the pods that it replaces: whether new ones can start, and what goes with the old."""
