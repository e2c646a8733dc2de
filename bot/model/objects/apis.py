"""Services, and the API extensions that the API server reaches through them."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Object, ObjectReference, Selector, Shape, Status


class ServicePort(Shape):
    name: str = ""
    port: int = 0
    target_port: int | str = 0
    protocol: str = "TCP"


class ServiceSpec(Shape):
    type: str = "ClusterIP"
    selector: dict[str, str] = {}
    ports: tuple[ServicePort, ...] = ()
    external_name: str = ""
    cluster_ip: str = field(default="", name="clusterIP")  # "None" makes it headless
    external_ips: tuple[str, ...] = field(default=(), name="externalIPs")
    load_balancer_class: str = ""


class LoadBalancerAddress(Shape):
    ip: str = ""
    hostname: str = ""


class LoadBalancer(Shape):
    ingress: tuple[LoadBalancerAddress, ...] = ()


class LoadBalancerStatus(Status):
    """Of a Service or an Ingress."""

    load_balancer: LoadBalancer | None = None  # unset only in a manifest, or where a dump cut it

    @property
    def addresses(self) -> list[str]:
        given = self.load_balancer.ingress if self.load_balancer else ()
        return [each.ip or each.hostname for each in given]


class Service(ManagedObject):
    spec: ServiceSpec = field(default_factory=ServiceSpec)
    status: LoadBalancerStatus = field(default_factory=LoadBalancerStatus)


class EndpointConditions(Shape):
    ready: bool | None = None  # unset means ready


class SliceEndpoint(Shape):
    conditions: EndpointConditions = field(default_factory=EndpointConditions)
    target_ref: ObjectReference | None = None
    addresses: tuple[str, ...] = ()


class EndpointSlice(Object):
    endpoints: tuple[SliceEndpoint, ...] = ()
    ports: tuple[ServicePort, ...] = ()


class ServiceReference(Shape):
    namespace: str = ""
    name: str = ""
    port: int = 443


class APIServiceSpec(Shape):
    group: str = ""
    version: str = ""
    service: ServiceReference | None = None  # unset for APIs that the API server itself serves
    insecure_skip_tls_verify: bool = field(default=False, name="insecureSkipTLSVerify")
    ca_bundle: str = ""


class APIService(ManagedObject):
    spec: APIServiceSpec = field(default_factory=APIServiceSpec)
    status: Status = field(default_factory=Status)


class ClientConfig(Shape):
    service: ServiceReference | None = None
    url: str = ""


class WebhookRule(Shape):
    api_groups: tuple[str, ...] = ()
    operations: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()


class MatchCondition(Shape):
    name: str = ""


class Webhook(Shape):
    name: str = ""
    client_config: ClientConfig = field(default_factory=ClientConfig)
    failure_policy: str = "Fail"
    rules: tuple[WebhookRule, ...] = ()
    namespace_selector: Selector | None = None
    object_selector: Selector | None = None
    match_conditions: tuple[MatchCondition, ...] = ()


class WebhookConfiguration(ManagedObject):
    webhooks: tuple[Webhook, ...] = ()


class ConversionWebhook(Shape):
    client_config: ClientConfig = field(default_factory=ClientConfig)


class Conversion(Shape):
    strategy: str = "None"
    webhook: ConversionWebhook | None = None
    webhook_client_config: ClientConfig | None = None  # where v1beta1 had it

    @property
    def client(self) -> ClientConfig | None:
        return self.webhook.client_config if self.webhook else self.webhook_client_config


class DefinitionNames(Shape):
    kind: str = ""
    plural: str = ""


class DefinitionVersion(Shape):
    name: str = ""
    served: bool = True
    storage: bool = False


class DefinitionSpec(Shape):
    group: str = ""
    scope: str = "Namespaced"
    names: DefinitionNames = field(default_factory=DefinitionNames)
    versions: tuple[DefinitionVersion, ...] = ()
    conversion: Conversion = field(default_factory=Conversion)


class CustomResourceDefinition(ManagedObject):
    spec: DefinitionSpec = field(default_factory=DefinitionSpec)
