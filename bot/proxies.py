"""The proxy for traffic that leaves the cluster. Cluster traffic never takes it."""

import ipaddress
import urllib.request
from urllib.parse import urlsplit


def proxy_for(url: str) -> str | None:
    """From HTTPS_PROXY and NO_PROXY. Loopback is always reached directly."""
    host = urlsplit(url).hostname or ""
    try:
        local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost"
    return None if local or urllib.request.proxy_bypass(host) else urllib.request.getproxies().get("https")
