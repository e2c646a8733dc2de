import pytest

from playbooks.rbac.messages import denial_in

MODERN = (
    'pods "a" is forbidden: User "u" cannot get resource "pods/log" in API group "" in the namespace "shop"'
)


@pytest.mark.parametrize("quote", ['"', '\\"', '\\\\"', '\\\\\\"', "&#34;", "\\u0022"])
def test_any_escaping_of_quotes_is_read(quote):
    denial = denial_in(f'level=error err="{MODERN.replace(chr(34), quote)}"')
    assert (denial.user, denial.name, str(denial)) == ("u", "a", "get pods/log in namespace shop")


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ('User "u" cannot list jobs.batch in the namespace "shop".', "list jobs.batch in namespace shop"),
        ('User "u" cannot list nodes at the cluster scope', "list nodes at the cluster scope"),
        ('User "u" cannot list all a.b.io in the cluster (get a.b.io)', "list a.b.io at the cluster scope"),
        (
            'User "u" cannot update a/finalizers.b.io in project "p"',
            "update a.b.io/finalizers in namespace p",
        ),
        ('User "u" cannot update a.b.io/status in the namespace "p"', "update a.b.io/status in namespace p"),
        ('forbidden: User "u" cannot get path "/metrics"', "get /metrics"),
        (
            "Forbidden (user=u, verb=get, resource=nodes, subresource=stats)",
            "get nodes/stats at the cluster scope",
        ),
        (
            "Forbidden (user=u, verb=get, resource=nodes, subresource(s)=[pods proxy])",
            "get nodes/pods at the cluster scope",
        ),
        ("Failed to watch *v1.Job: unknown (get jobs.batch)", "watch jobs.batch"),
        (
            'user "u" (groups=["g"]) is attempting to grant RBAC permissions not currently held:',
            "grant rights that it does not hold itself",
        ),
    ],
)
def test_every_wording_gives_the_denied_call(line, call):
    assert str(denial_in(line)) == call


@pytest.mark.parametrize(
    "reason",
    [
        "unable to create new content in namespace shop because it is being terminated",
        "exceeded quota: compute, requested: pods=1",
        'violates PodSecurity "restricted:latest"',
        "unable to validate against any security context constraint",
        'User "u" cannot create resource "pods" in API group "" in the namespace "kube-system": GKE Warden authz',
    ],
)
def test_other_refusals_are_not_rbac(reason):
    assert denial_in(f'pods "a" is forbidden: {reason}') is None
