"""Links: which may be followed, and when two lead to the same place."""

import re

from ada_url import URL

from twinsift._redact import shown_link
from twinsift.errors import UsageError

MAX_URL_CHARACTERS = 4096

# Only names that never select content: `ref`, `source` and `id` do on some sites.
_TRACKING = re.compile(
    r"(?:utm|mtm|hsa)_\w+|(?:at|ns|pk)_(?:campaign|medium|source|mchannel|linkname|custom\d)"
    r"|(?:fb|g|d|ms|y|ys|tw|tt)clid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_ga|_gl|_hsenc|_hsmi|_openstat|ref_src|cmpid|ncid|ocid|smid|spm|xtor|wt[._]mc(?:_id)?",
    re.IGNORECASE,
)


def web_url(link: str, base: str | None = None) -> str | None:
    """`link` as a browser would read it, or None unless that is an http or https URL."""
    try:
        url = URL(link.strip(), base)
    except ValueError:
        return None
    usable = url.protocol in ("http:", "https:") and len(url.href) <= MAX_URL_CHARACTERS
    return url.href if usable else None


def typed_url(link: str) -> str:
    """`web_url` for what a user gave, with an error in place of None."""
    url = web_url(link)
    if url is None:
        raise UsageError(
            f"{shown_link(link)!r} is not a URL that can be fetched. It must start with http:// "
            f"or https://, and have at most {MAX_URL_CHARACTERS} characters."
        )
    return url


def without_tracking(url: str) -> str:
    """`url` less its tracking parameters and credentials. All else stays as it was written."""
    parts = URL(without_credentials(url))
    fields = parts.search[1:].split("&")
    parts.search = "&".join(f for f in fields if not _TRACKING.fullmatch(f.partition("=")[0]))
    return parts.href


def without_credentials(url: str) -> str:
    parts = URL(url)
    parts.username = parts.password = ""
    return parts.href


def with_credentials_of(given: str, url: str) -> str:
    """`url` with the user name and password of `given`, if it leads to the same server.

    That is the same origin, or the step from http to https on the standard ports.
    """
    source, target = URL(given), URL(url)
    upgrade = (source.protocol, source.port) == ("http:", "") and f"https://{source.host}"
    if (source.username or source.password) and target.origin in (source.origin, upgrade):
        target.username, target.password = source.username, source.password
    return target.href


def address(url: str) -> str | None:
    """What all links to one article share, or None for a front page, which is no article.

    Scheme, "www.", a final slash, the order of parameters and the fragment make no difference.
    """
    parts = URL(without_tracking(url))
    query = "&".join(sorted(parts.search[1:].split("&")))
    route = parts.hash if parts.hash.startswith(("#!", "#/")) else ""
    place = parts.pathname.rstrip("/") + (query and f"?{query}") + route
    return parts.host.removeprefix("www.") + place if place else None


def same_site(a: str, b: str) -> bool:
    """Whether two URLs have one host, but for the prefix of a mobile or AMP edition.

    Other subdomains do not count: on a blog host, each belongs to someone else.
    """
    first, second = (re.sub(r"^(?:(?:www|m|mobile|amp)\.)+", "", host(url)) for url in (a, b))
    return first == second


def host(url: str) -> str:
    return URL(url).hostname


def host_and_port(url: str) -> str:
    """A standard port is left out, so a site has one name for http and https."""
    return URL(url).host


def origin(url: str) -> str:
    return URL(url).origin
