"""Why the runtime cannot start a container or a sandbox, where the pod's own spec is at fault."""

import re

from bot.playbook import MEBIBYTE, Pod, in_bytes

TOO_LITTLE_MEMORY = (
    "its memory limit is too small for a container to start",
    "Raise the memory limit. Check its unit too: 128m is a fraction of a byte, and 128Mi is 128 mebibytes.",
)
_SAYS_SO = re.compile(
    r"memory limit too low|memory limit \d+ too low|Minimum memory limit|unable to set memory limit"
    r"|memory\.(?:limit_in_bytes|max)\W+device or resource busy",
    re.IGNORECASE,
)
_RUNTIME_DIED = re.compile(r"from pipe|init-p|broken pipe|signal: killed|cgroup|Cannot allocate memory")
_SMALLEST_LIMIT = 6 * MEBIBYTE
_CAUSES = {
    r"executable file .*not found|exec: .*no such file|no command specified": (
        "its command is not in the image",
        "Correct the container's command, or its image. Arguments belong in separate list items.",
    ),
    r"exec: .*permission denied|exec: .*is a directory": (
        "its command may not be executed",
        "Make the file executable in the image, or set the defaultMode of the volume that holds it.",
    ),
    r"error mounting|mount .*not a directory": (
        "a volume cannot be mounted at its path",
        "Compare mountPath and subPath with the image and the volume. A subPath that names no key becomes a folder.",
    ),
    r"chdir to cwd": (
        "it cannot enter its working directory",
        "Correct workingDir, or the user that it runs as.",
    ),
    r"unable to find user|no users found": ("its user is not in the image", "Set a numeric runAsUser."),
}


def start_failure(pod: Pod, message: str) -> tuple[str, str] | None:
    """The cause in plain words, and advice."""
    if _SAYS_SO.search(message) or (_RUNTIME_DIED.search(message) and _has_tiny_limit(pod)):
        return TOO_LITTLE_MEMORY
    return next((found for words, found in _CAUSES.items() if re.search(words, message)), None)


def memory_limits(pod: Pod) -> dict[str, str | int | float]:
    """By container, and for the pod as a whole."""
    holders = [(each.name, each.resources) for each in pod.spec.init_containers + pod.spec.containers]
    holders += [("the pod", pod.spec.resources)] if pod.spec.resources else []
    return {name: each.limits.memory for name, each in holders if each.limits and each.limits.memory}


def limits_evidence(pod: Pod, why: str) -> list[str]:
    limits = memory_limits(pod) if why == TOO_LITTLE_MEMORY[0] else {}
    return [f"The memory limit of {name} is {limit}" for name, limit in limits.items()]


def _has_tiny_limit(pod: Pod) -> bool:
    return any(0 < (in_bytes(limit) or 0) < _SMALLEST_LIMIT for limit in memory_limits(pod).values())
