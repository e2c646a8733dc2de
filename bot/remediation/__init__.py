"""Policy, execution, verification and undo of fixes."""
