"""Errors that are the user's to mend."""


class UserError(Exception):
    """Bad usage, settings or input. The message names the cause and the cure, and needs no traceback."""
