"""Joins Alertmanager's alerts to incidents, and makes findings of the selected ones."""
