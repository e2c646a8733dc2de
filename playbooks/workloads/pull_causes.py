"""Why a pull failed, from the words of containerd, CRI-O and Docker."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class PullFailure:
    pattern: str
    words: str  # to follow "cannot pull IMAGE:"
    advice: str


INVALID_NAME = PullFailure(
    r"InvalidImageName|invalid reference format|couldn't parse image",
    "that is not a valid image name",
    "Correct the image. Look for capitals, spaces, an empty tag or a variable that was never substituted.",
)
NEVER_PULLED = PullFailure(
    r"ErrImageNeverPull|pull policy of Never",
    "it is not on the node, and the pull policy is Never",
    "Load the image onto every node. Allow pulls only if that name is yours in the registry.",
)
RATE_LIMIT = PullFailure(
    r"toomanyrequests|too many requests|rate limit|rate exceeded",
    "the registry's rate limit is used up",
    "Pull with an account or through a mirror. The kubelet keeps trying, and the limit renews by itself.",
)
THROTTLED = PullFailure(
    r"pull QPS exceeded",
    "the kubelet's own limit on pulls is reached",
    "It passes by itself. If it keeps coming back, raise registryPullQPS and registryBurst on the kubelet.",
)
DISK_FULL = PullFailure(
    r"no space left on device",
    "the node's disk is full",
    "Enlarge the disk on which the node keeps its images, or prune unused ones through the runtime.",
)
WRONG_PLATFORM = PullFailure(
    r"no match for platform|no matching manifest for|no image found in (manifest list|image index)",
    "it is not built for the node's platform",
    "Publish the image for this architecture, or keep the pods on nodes that it is built for.",
)
UNTRUSTED = PullFailure(
    r"x509: |tls: failed to verify|HTTP response to HTTPS client",
    "the node does not trust the registry's TLS",
    "Renew the registry's certificate. If its CA is one that you trust, add it to the nodes' runtime.",
)
POLICY = PullFailure(
    r"SignatureValidationFailed|source image rejected|rejected by policy|short.name mode is enforcing",
    "the node's image policy rejects it",
    "Use a fully qualified, signed image from a registry that the nodes' policy allows.",
)
REGISTRY_DOWN = PullFailure(
    r"dial tcp|no such host|i/o timeout|connection (refused|reset)|no route to host|network is unreachable"
    r"|handshake timeout|Client\.Timeout|RegistryUnavailable|service unavailable|bad gateway"
    r"|gateway time-?out|internal server error|(status|code):? 5\d\d\b",
    "the registry is down, or the node cannot reach it",
    "Check the registry's name and health, then DNS, proxy and firewall from the node itself.",
)
DENIED_OR_ABSENT = PullFailure(
    r"repository does not exist or may require|requested access to the resource is denied",
    "the repository does not exist, or it needs credentials",
    "The registry answers both alike. Check the repository's spelling, then the pod's imagePullSecrets.",
)
NO_CREDENTIALS = PullFailure(
    r"unauthori[sz]ed|authentication required|authorization failed|no basic auth|forbidden|denied"
    r"|failed to authorize|invalid username|token has expired",
    "the registry wants credentials, or rejects the ones given",
    "Check that the pod or its service account names a pull Secret in this namespace, and that it is current.",
)
NO_SUCH_TAG = PullFailure(
    r"manifest unknown|name unknown|not ?found|was deleted or has expired",
    "the registry has no such image or tag",
    "Correct the tag, or push the image.",
)
TOO_SLOW = PullFailure(
    r"context (canceled|deadline exceeded)|\bEOF\b",
    "the download does not finish",
    "Check the node's bandwidth to the registry, and the runtime's pull timeout if the image is large.",
)
UNEXPLAINED = PullFailure(
    "",
    "no record of the registry's answer is left",
    "Check the image's name and tag, then the pull credentials. The pod's next event gives the reason.",
)
UNRECOGNISED = PullFailure(
    "", "the pull fails", "Start from the runtime's error, and try the pull on the node."
)

OF_THE_REGISTRY = (REGISTRY_DOWN, RATE_LIMIT, UNTRUSTED, TOO_SLOW)
SAYS_NOTHING = (UNEXPLAINED, UNRECOGNISED)

# An error wraps others: a failed login can be a dead network, and a wrong platform ends in "not found".
_IN_ORDER = (
    *(INVALID_NAME, NEVER_PULLED, RATE_LIMIT, THROTTLED, DISK_FULL, WRONG_PLATFORM, UNTRUSTED, POLICY),
    *(REGISTRY_DOWN, DENIED_OR_ABSENT, NO_CREDENTIALS, NO_SUCH_TAG, TOO_SLOW),
)
_NAMES = re.compile(r'(?<=image )"[^"]*"|(?<=reference )"[^"]*"|\w+://\S+')


def cause_in(message: str) -> PullFailure | None:
    words = _NAMES.sub("", message)  # an image may well be called "not-found-page"
    return next((cause for cause in _IN_ORDER if re.search(cause.pattern, words, re.IGNORECASE)), None)


def registry_of(image: str) -> str:
    host, slash, _ = image.partition("/")
    if host in ("index.docker.io", "registry-1.docker.io"):
        return "docker.io"
    return host if slash and ("." in host or ":" in host or host == "localhost") else "docker.io"


def repository_of(image: str) -> str:
    return re.sub(r":[^:/]*$", "", image.partition("@")[0])


# For playbooks of earlier releases.
Cause = PullFailure
