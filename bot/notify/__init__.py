"""What all notifiers share: the events that they are given, routes, muting, storms and reminders."""
