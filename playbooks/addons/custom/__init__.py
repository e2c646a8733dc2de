"""Any custom resource that no other playbook watches, judged by the conventions that operators share."""
