"""A masked record of one read of a live cluster, which replays as that cluster."""
