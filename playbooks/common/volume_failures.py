"""The reasons of the events that say that a pod did not get a volume."""

VOLUME_FAILURES = ("FailedAttachVolume", "FailedMount", "FailedMapVolume")
