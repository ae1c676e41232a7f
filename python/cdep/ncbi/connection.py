"""One request to a server, and what its failure means."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cdep.errors import InputError

if TYPE_CHECKING:
    from requests import Response

# NCBI sometimes refuses a valid file with 403, which says nothing about whether it exists.
_ABSENT, _PASSING = (404, 410), (403, 408, 429, 500, 502, 503, 504)
_PROXY_WANTS_PASSWORD = 407
# The part that was asked for, and word that the file has no such part.
ABOUT_A_RANGE = (206, 416)


class PassingError(Exception):
    """A failure that may not happen again. `wait` is how long the server asked to be left alone."""

    def __init__(self, cause: str, *, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class AbsentError(PassingError):
    """The server answered that there is no such file, which it sometimes takes back."""


class SilenceError(PassingError):
    """No answer came, or it broke off."""


@contextmanager
def answer_to(
    url: str,
    timeout: float,
    *,
    headers: Mapping[str, str] | None = None,
    private: Mapping[str, str] | None = None,
) -> Iterator["Response"]:
    """A successful response, whose body is still to be read.

    `private` parameters join the address on the wire only. The libraries' own messages would
    show them, so none is passed on.
    """
    from importlib.metadata import version

    import requests
    from urllib3.exceptions import HTTPError

    agent = {"User-Agent": f"cdep/{version('cdep')} (gene-expression meta-analysis)"}
    try:
        with requests.get(
            url, private, headers=agent | dict(headers or {}), stream=True, timeout=timeout
        ) as response:
            _require_success(response, url)
            yield response
    except (requests.RequestException, HTTPError) as error:
        raise _explained(error, url, timeout) from None


def _require_success(response: "Response", url: str) -> None:
    status = response.status_code
    if status in (200, *ABOUT_A_RANGE):
        return
    cause = f"HTTP {status}{_route(url)}"
    if status in _ABSENT:
        raise AbsentError(cause)
    if status in _PASSING:
        after = response.headers.get("Retry-After", "")
        raise PassingError(cause, wait=float(after) if after.isdecimal() else 0)
    if status == _PROXY_WANTS_PASSWORD:
        raise InputError(f"{url} answered {cause}. The proxy wants a user name and password.")
    key = " Check NCBI_API_KEY." if "api_key=" in response.url else ""
    raise InputError(f"{url} answered {cause}.{key}")


def _explained(error: Exception, url: str, timeout: float) -> Exception:
    from requests import exceptions

    route = _route(url)
    if isinstance(error, ValueError):
        return InputError(
            f"{url} cannot be asked for{route}. Check that the CDEP_*_URL settings"
            f"{' and the proxy' if route else ''} are web addresses."
        )
    if isinstance(error, exceptions.ProxyError):
        cause = "the proxy did not answer, or refused to connect"
    elif isinstance(error, exceptions.SSLError):
        cause = "no secure connection; name your site's certificates in REQUESTS_CA_BUNDLE"
    elif isinstance(error, exceptions.Timeout):
        cause = f"no answer in {timeout:g} seconds"
    else:
        cause = "the connection failed or was lost"
    return SilenceError(cause + route)


def _route(url: str) -> str:
    """Any fault may be the proxy's, so messages name it, less its password."""
    from requests.utils import get_environ_proxies, select_proxy

    try:
        proxy = select_proxy(url, get_environ_proxies(url))
    except ValueError:
        return ""
    if not proxy:
        return ""
    return f", through the proxy {proxy.rpartition('@')[2]} of HTTPS_PROXY or HTTP_PROXY"
