"""The built-in playbooks, one folder per family."""
