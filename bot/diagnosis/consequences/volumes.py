"""Which of a pod's short-lived volumes may hold state. Any does, unless something shows that it is scratch."""

import re

from bot.diagnosis.consequences.specs import Container, Template, Volume

_STATE = re.compile(
    r"\w*data|data(dir|base|store)s?|\w*db|stor(e|age)|state|wal|journal|queue|spool|uploads?|sessions?"
    r"|backups?|raft|kraft"
)
_STORES = re.compile(
    r"etcd|redis|valkey|postgres\w*|mysql|mariadb|mongo(db)?|sqlite|kafka|zookeeper|rabbitmq|minio"
)
_SET_UP = re.compile(r".*-(conf|config|run|sock|socket|certs?|tls|secrets?|plugins?)(-?(dir|vol|volume))?")
_SCRATCH = re.compile(
    r"(tmp|temp|cache|scratch|log|cert|conf|config|sock|socket|lock|pid|plugin|token|secret)(s|dir|fs)?"
    r"|run|d?shm|tls|ssl|pki|certificates?|credentials|bin|etc"
)
_MESHES = ("istio-", "linkerd-", "consul-connect-", "kuma-")
_DATA_SETTING = re.compile(
    r"(?i)(?:data|db|database|storage|store|wal)[\w.-]{0,40}[= ](?:\w+:/*)?(/[\w./-]+)"
)
_DISPOSABLE = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"


def holding_state(pod: Template) -> list[str]:
    declared = str(pod.metadata.annotations.get(_DISPOSABLE, "")).replace(" ", "").split(",")
    return [
        volume.name
        for volume in pod.spec.volumes
        if (volume.empty_dir is not None or volume.ephemeral is not None)
        and volume.name not in declared
        and not volume.name.startswith(_MESHES)
        and _may_hold_state(pod, volume)
    ]


def _may_hold_state(pod: Template, volume: Volume) -> bool:
    spec = pod.spec
    running = [*spec.containers, *(each for each in spec.init_containers if each.restart_policy == "Always")]
    written = [
        (container, mount.mount_path)
        for container in running
        for mount in container.volume_mounts
        if mount.name == volume.name and not mount.read_only
    ]
    mounted = any(mount.name == volume.name for each in spec.every_container for mount in each.volume_mounts)
    if mounted and not written:
        return False  # an init container fills it, and will again
    if any(_keeps_data_under(container, path) for container, path in written):
        return True
    paths = [path for _, path in written]
    words = [
        word for text in (volume.name, *(path.rpartition("/")[2] for path in paths)) for word in _words(text)
    ]
    if any(_STATE.fullmatch(word) and not _STORES.fullmatch(word) for word in words):
        return True
    if any(map(_STORES.fullmatch, words)):
        return not _SET_UP.fullmatch(volume.name)  # `redis-conf` holds none, but `kafka-logs` does
    return not (_says(_SCRATCH, volume.name) or (paths and all(_says(_SCRATCH, path) for path in paths)))


def _keeps_data_under(container: Container, path: str) -> bool:
    """As with `--data-dir=/tmp/etcd`."""
    settings = [*container.command, *container.args, *(f"{each.name}={each.value}" for each in container.env)]
    places = _DATA_SETTING.findall(" ".join(map(str, settings)))
    return any(f"{place}/".startswith(f"{path.rstrip('/')}/") for place in places)


def _says(words: re.Pattern[str], text: str) -> bool:
    return any(map(words.fullmatch, _words(text)))


def _words(text: str) -> list[str]:
    return re.split(r"[^a-z]+", text.lower())
