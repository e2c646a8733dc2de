"""What to do about a call that fails."""

from playbooks.common.call_errors import Trouble
from playbooks.common.destinations import API_SERVER, Destination

_BY_TROUBLE = {
    Trouble.LOGIN: "It is up. Compare the credentials in use with the server's, as after a rotated password.",
    Trouble.NO_DATABASE: "It is up. Check the database's name, and that this is the right server.",
    Trouble.READ_ONLY: "It is up, and read-only. Check that the address leads to the primary, as after a failover.",
    Trouble.CERTIFICATE: "It is up. Check the certificate's dates, names and issuer against the caller's CA "
    "bundle. Keep verification on.",
    Trouble.NO_SUCH_NAME: "DNS answers that there is no such name. Check its spelling and namespace, and that "
    "its Service or record exists.",
    Trouble.NO_RESOLVER: "Check the name servers of its domain, and the resolver that the pod uses.",
    Trouble.FULL: "Find what holds its connections, and compare the callers' pool sizes with its limit.",
}


def advice_for(trouble: Trouble, called: Destination | None) -> str:
    if advice := _BY_TROUBLE.get(trouble):
        return advice
    if called is None:
        return "Check what its log says that it cannot reach."
    if called.outside:
        return f"Check that {called} is up, and that firewalls and routes let the cluster reach it."
    if called.ref == API_SERVER:
        return "Check the API server, then kube-proxy and the network plugin on the callers' nodes."
    if called.missing:
        return "Check the address, and that its Service exists."
    return f"Check that the pods of {called} listen on that port, and read their logs."
