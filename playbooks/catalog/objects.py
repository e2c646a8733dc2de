"""Service Catalog's objects. Brokers and classes each come cluster-scoped and namespaced."""

from msgspec import field

from bot.playbook import Condition, Object, Shape, Status, define


class Named(Shape):
    name: str = ""


class Reconciled(Object):
    status: Status = field(default_factory=Status)

    @property
    def trouble(self) -> Condition | None:
        """Failed is final, and so says more than Ready."""
        ready, failed = self.status.condition("Ready"), self.status.condition("Failed")
        if ready.true:
            return None
        return failed if failed.true else ready if ready.status else None


class BrokerSpec(Shape):
    url: str = ""


class Broker(Reconciled):
    spec: BrokerSpec = field(default_factory=BrokerSpec)


class ClassSpec(Shape):
    external_name: str = ""
    cluster_service_broker_name: str = ""
    service_broker_name: str = ""


class ServiceClass(Object):
    spec: ClassSpec = field(default_factory=ClassSpec)


class InstanceSpec(Shape):
    cluster_service_class_ref: Named = field(default_factory=Named)
    cluster_service_class_name: str = ""
    cluster_service_class_external_name: str = ""
    service_class_ref: Named = field(default_factory=Named)
    service_class_name: str = ""
    service_class_external_name: str = ""


class Instance(Reconciled):
    spec: InstanceSpec = field(default_factory=InstanceSpec)


class BindingSpec(Shape):
    instance_ref: Named = field(default_factory=Named)


class Binding(Reconciled):
    spec: BindingSpec = field(default_factory=BindingSpec)


GROUP = "servicecatalog.k8s.io"
_API = f"{GROUP}/v1beta1"
CLUSTER_BROKER = define(_API, "ClusterServiceBroker", Broker, namespaced=False)
BROKER = define(_API, "ServiceBroker", Broker)
CLUSTER_CLASS = define(_API, "ClusterServiceClass", ServiceClass, namespaced=False)
CLASS = define(_API, "ServiceClass", ServiceClass)
INSTANCE = define(_API, "ServiceInstance", Instance)
BINDING = define(_API, "ServiceBinding", Binding)
CATALOG_KINDS = (CLUSTER_BROKER, BROKER, CLUSTER_CLASS, CLASS, INSTANCE, BINDING)
