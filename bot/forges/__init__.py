"""Clients of GitHub, GitLab and Gitea."""
