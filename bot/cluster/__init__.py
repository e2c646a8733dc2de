"""What the bot knows about a cluster, from live watches or from a dump."""
