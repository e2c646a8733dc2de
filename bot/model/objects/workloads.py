"""The objects that make pods."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Selector, Shape, Status, Time
from bot.model.objects.pods import PodTemplate


class RollingUpdate(Shape):
    partition: int = 0


class Strategy(Shape):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate | None = None


class WorkloadSpec(Shape):
    replicas: int = 1
    selector: Selector = field(default_factory=Selector)
    template: PodTemplate = field(default_factory=PodTemplate)
    paused: bool = False
    progress_deadline_seconds: int = 600
    update_strategy: Strategy | None = None


class WorkloadStatus(Status):
    observed_generation: int = 0
    replicas: int = 0
    ready_replicas: int = 0
    updated_replicas: int = 0
    available_replicas: int = 0
    current_revision: str = ""
    update_revision: str = ""
    desired_number_scheduled: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    number_ready: int = 0


class Workload(ManagedObject):
    """A Deployment, ReplicaSet, StatefulSet or DaemonSet."""

    spec: WorkloadSpec = field(default_factory=WorkloadSpec)
    status: WorkloadStatus = field(default_factory=WorkloadStatus)

    @property
    def template(self) -> PodTemplate:
        return self.spec.template

    @property
    def _per_node(self) -> bool:
        return self.resource.kind == "DaemonSet"

    @property
    def desired(self) -> int:
        return self.status.desired_number_scheduled if self._per_node else self.spec.replicas

    @property
    def existing(self) -> int:
        return self.status.current_number_scheduled if self._per_node else self.status.replicas

    @property
    def ready(self) -> int:
        return self.status.number_ready if self._per_node else self.status.ready_replicas

    @property
    def updated(self) -> int:
        return self.status.updated_number_scheduled if self._per_node else self.status.updated_replicas

    @property
    def rolled_out(self) -> bool:
        """Every wanted pod runs the current template and is ready, and no old one is counted."""
        observed = self.status.observed_generation >= self.metadata.generation
        return observed and self.desired == self.existing == self.updated == self.ready


class JobSpec(Shape):
    template: PodTemplate = field(default_factory=PodTemplate)
    suspend: bool = False
    backoff_limit: int = 6


class JobStatus(Status):
    start_time: Time | None = None
    completion_time: Time | None = None
    active: int = 0
    failed: int = 0
    succeeded: int = 0


class Job(ManagedObject):
    spec: JobSpec = field(default_factory=JobSpec)
    status: JobStatus = field(default_factory=JobStatus)

    @property
    def template(self) -> PodTemplate:
        return self.spec.template


class JobTemplate(Shape):
    spec: JobSpec = field(default_factory=JobSpec)


class CronJobSpec(Shape):
    schedule: str = ""
    time_zone: str | None = None
    suspend: bool = False
    concurrency_policy: str = "Allow"
    starting_deadline_seconds: int | None = None
    job_template: JobTemplate = field(default_factory=JobTemplate)


class CronJobStatus(Shape):
    last_schedule_time: Time | None = None
    last_successful_time: Time | None = None


class CronJob(ManagedObject):
    spec: CronJobSpec = field(default_factory=CronJobSpec)
    status: CronJobStatus = field(default_factory=CronJobStatus)

    @property
    def template(self) -> PodTemplate:
        return self.spec.job_template.spec.template
