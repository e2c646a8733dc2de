"""A local control plane and stand-ins, for the demo and the tests."""
