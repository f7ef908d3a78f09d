"""Where a request goes, and how its key is sent."""

from urllib.parse import SplitResult, quote, urlsplit
from urllib.request import getproxies, proxy_bypass

from tcmqa.inference.engines.server.providers import AZURE_DOMAINS, is_under

_ROUTE = "/chat/completions"


def chat_url(base_url: str, model: str) -> str:
    """`base_url` may already end in the route, as the target URI in Azure's portal does."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix(_ROUTE)
    if path.startswith("/openai/") and is_azure(base_url):  # the portal shows some models by the Responses API
        path = path.removesuffix("/responses")
    if not path and is_under(base_url, AZURE_DOMAINS):
        path = "/openai" if _has_api_version(parts) else "/openai/v1"
    if path == "/openai" and _has_api_version(parts):
        path = f"/openai/deployments/{quote(model, safe='')}"
    return parts._replace(path=path + _ROUTE).geturl()


def is_azure(base_url: str) -> bool:
    """A gateway in front of it shows only by its `api-version`."""
    return _has_api_version(urlsplit(base_url)) or is_under(base_url, AZURE_DOMAINS)


def is_proxied(url: str) -> bool:
    """Whether the environment names a proxy, and does not exempt this host from it."""
    return bool({"http", "https"} & set(getproxies())) and not proxy_bypass(urlsplit(url).hostname or "")


def key_headers(base_url: str, key: str) -> dict[str, str]:
    """Azure's versioned routes take a key in a header of their own, and only an Entra ID token as a bearer."""
    is_token = key.startswith("eyJ") and key.count(".") == 2
    if key and not is_token and _has_api_version(urlsplit(base_url)):
        return {"api-key": key}
    return {"Authorization": f"Bearer {key or 'none'}"}


def _has_api_version(parts: SplitResult) -> bool:
    return parts.query.startswith("api-version=")
