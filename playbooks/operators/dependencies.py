"""The signs, in one operator's message, that another operator's service is what fails."""

import re

_SIGNS = {
    "etcd": r"etcdserver: |etcd cluster is unavailable",
    "kube-apiserver": r"WellKnown|\.well-known/oauth|:6443\b|https://172\.30\.0\.1:443",
    "network": r"no route to host|NetworkPluginNotReady|NetworkNotReady|pod network sandbox|CNI"
    r"|dial tcp (?:172\.30|10\.1[23]\d)\.[\d.:]+ i/o timeout|failing or missing response from",
    # "No such host" is an answer, so the cluster's DNS works and the record is missing elsewhere.
    "dns": r"lookup \S+(?: on \S+)?: (?:read udp|dial udp|i/o timeout|server misbehaving)",
    "openshift-apiserver": r"(?:unable to handle the request|could not find the requested resource) "
    r"\(\w+ \w+\.(?:apps|authorization|build|image|project|quota|route|security|template)\.openshift\.io",
    "ingress": r"RouteHealth|RouteEndpointAccessible|RouteCheck|OAuthVersionRoute|https://[\w-]+\.apps\."
    r"|(?i:not admitted|no (?:admitted )?ingress for|waiting for RouteReady|router-certs|functional ingress)",
    "authentication": r"\(\w+ \w+\.(?:oauth|user)\.openshift\.io|oauth-openshift|oauth client for console",
    "monitoring": r"thanos-querier|prometheus-k8s|\.metrics\.k8s\.io",
    "service-ca": r'secrets? "[\w-]*serving-cert" not found|service-ca\.crt',
    "cloud-credential": r'secrets? "[\w-]*cloud-credentials" not found',
    "machine-api": r"machine-api not ready|waiting for machine-api",
}
_PATTERNS = {name: re.compile(signs) for name, signs in _SIGNS.items()}


def depended_on(operator: str, message: str) -> list[str]:
    """The most basic service first."""
    return [name for name, signs in _PATTERNS.items() if name != operator and signs.search(message)]
