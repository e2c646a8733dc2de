"""The words in which operators say that something is well, failing, under way or switched off."""

import re

_CAMEL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_-]")


def spaced(name: str) -> str:
    """`ReconcileError` and `HEALTH_ERR` as lower-case words."""
    return _CAMEL.sub(" ", name[:200]).lower()


def _any(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b".replace("_", " "), re.IGNORECASE)


# Condition types that speak for the whole object.
OVERALL = ("Ready", "Available", "Healthy")
REQUIRED = (
    *OVERALL,
    "Synced",
    "Reconciled",
    "ReconcileSuccess",
    "Valid",
    "Accepted",
    "Established",
    "ClusterAvailable",
    "ClusterReady",
)
# A condition type for which True is bad.
BAD_WHEN_TRUE = re.compile(
    r"(?<!\bno )(?<!\bnot )\b(?:degraded|failed|failing|failure|errors?|errored|stalled|unhealthy|invalid"
    r"|irreconcilable|unavailable|not ready|unreachable)(?: occurred| detected)?$"
)
# A condition type for which False is good, or says nothing.
NOT_BAD_WHEN_FALSE = _any(
    r"degraded fail\w* errors? errored stalled unhealthy invalid irreconcilable unavailable not unreachable pressure"
    " warning upgradeable active paused suspended fallback reconciling terminating deleting"
    " supported enabled capable migratable"
)
ERROR = _any(
    r"(?<!no_)(?<!without_)(?:fail(?:ed|ing|ure|s)?|err|errors?|errored|exception) cannot can't unable could_not couldn't"
    r" denied forbidden unauthori[sz]ed invalid refused timed_out deadline_exceeded unreachable crash\w* no_such"
)
# An error only in a required condition: elsewhere it is how an optional part says that it is not there.
ABSENT = _any("not_found missing does_not_exist")
FAILED_STATE = _any(
    r"(?<!no_)(?:fail(?:ed|ing|ure)?|err|errors?|errored) degraded unhealthy unavailable invalid faulted red broken"
    r" not_ready unreachable crash\w* rejected unrecoverable"
)
# A duty that goes on beside serving, so that turning ready says nothing of it.
ONGOING = _any(r"failing continuous\w* archiv\w+ backups? replicat\w+ renew\w* rotat\w+")
# Kinds that stand for a server, and so make Services.
SERVER = re.compile(
    r"(?i)(?:cluster|server|instance|database|db|sql|postgres|redis|valkey|kafka|search|keycloak|tenant)$"
)
GOOD_STATE = re.compile(
    r"(?:ready|healthy|available|running|active|bound|green|ok|health ok|valid|online|deployed)$"
)
HEALTHY = re.compile(r"(?<!not )\bhealthy\b")
UNDER_WAY = _any(
    r"progress\w* pending creating provisioning initiali[sz]\w+ init reconciling wait(?:ing)? awaiting updating upgrading"
    r" installing deploying starting scaling rolling restarting applying restoring migrating requested queued"
    r" bootstrap\w* setting_up syncing issuing importing cloning scheduling resizing failing_over"
)
SWITCHED_OFF = _any(
    r"disabled paused suspended stopped halted hibernat\w+ idle inactive standby unmanaged removed skipped unused"
    r" not_(?:installed|enabled|required|configured|applicable|requested|needed|managed|in_use) scaled_(?:down|to_zero)"
    r" no_traffic deleting terminating deleted cancell?ed superseded"
    r" (?:url|endpoint|address)_is_(?:empty|not_set)"
)
FINISHED = re.compile(r"(?:succeeded|completed?|finished|done)$")
# Kinds whose objects each stand for one run, and stay as its record.
ONE_RUN = re.compile(
    r"(?<!Scheduled)(?<!Cron)(?<!Scaled)(?:Run|Job|Workflow|Backup|Restore|Build|Migration|Experiment|Scan)$"
)
