"""How a guard withholds a plan."""


class Refusal(Exception):
    """Says why, to follow "… is not offered:"."""
