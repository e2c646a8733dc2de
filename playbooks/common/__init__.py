"""What several families need to know about workloads and their owners."""
