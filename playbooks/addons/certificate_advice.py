"""What to do about cert-manager's errors. None of it is to delete a Secret, or to retry into a rate limit."""

from playbooks.addons.reporting import advice_for

_BY_ERROR = {
    r"rateLimited|too many (?:certificates|failed|new orders)": "The CA limits these requests. Wait for the time "
    "that it names, and do not delete or recreate anything: each new order counts against the limit.",
    r"issuer.{0,80}not found|referenced .{0,30}not found": "Compare spec.issuerRef, kind included, with the issuers "
    "that exist. An Issuer serves only its own namespace.",
    r"no configured challenge solvers": "Give the issuer a solver whose selector matches. Wildcards need DNS-01.",
    r"wrong status code|did not get expected response": "The challenge's URL does not reach the solver. Compare the "
    "solver's ingress class with the one that serves this host, and look for redirects or authentication in front.",
    r"self check|HTTP-01": "Check that the name resolves to this cluster's ingress, from inside the cluster and from "
    "outside, and that port 80 is open.",
    r"not yet propagated": "Check that the TXT record is in the public zone, and which name servers cert-manager asks.",
    r"\bCAA\b": "The domain's CAA record does not allow this CA.",
    r"secrets? \S+ not found": "Put the Secret where the issuer looks: its own namespace, or cert-manager's for a "
    "ClusterIssuer.",
    r"denied|forbidden|unauthori[sz]ed|credential": "Check the credentials and policies that the message names.",
}


def advice(message: str) -> str:
    return advice_for(message, _BY_ERROR, "Start from the message, then read cert-manager's log.")
