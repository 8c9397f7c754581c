"""Hiding the secrets of URLs in what is shown, which ends up in logs and bug reports."""

import re

# In a URL such as abfs://container@account, a name with no password is a part of the address.
_LOGIN = re.compile(r"(?:(?<=http://)|(?<=https://)|(?<=://)(?=[^\s/@:]*:))[^\s/]*@", re.IGNORECASE)
_QUERY_PARAMETER = re.compile(r"""([?&][\w.-]+=)[^\s&]*[^\s&.,:;'")]""")
_SECRET_NAME = re.compile(
    r"(sig|signature|token|credential|key|keyid|secret|password|auth|hmac|jwt)=", re.IGNORECASE
)
# A password with "/" or "#" in it is one reason why a link is not valid.
_LOGIN_OF_ANY_LINK = re.compile(r"\A(\s*[\w+.-]+:/+)?+[^:/]*[:@](?:.*@|(?<=@))", re.DOTALL)
_LINK_CHARACTERS_SHOWN = 200


def without_passwords(text: str) -> str:
    """`text` less the user name and password of each URL in it."""
    return _LOGIN.sub("", text)


def shown_link(link: str) -> str:
    """The start of what was given as a link, less all that may be a user name or a password."""
    return _LOGIN_OF_ANY_LINK.sub(r"\1", link)[:_LINK_CHARACTERS_SHOWN]


def without_secrets(message: str) -> str:
    """`message` less the login of each URL, and with *** for signatures, tokens and keys.

    Other query parameters stay, since they may be all that tells one input from another.
    """
    if "://" not in message:
        return message
    return _QUERY_PARAMETER.sub(_hidden_if_secret, without_passwords(message))


def _hidden_if_secret(parameter: re.Match[str]) -> str:
    return f"{parameter[1]}***" if _SECRET_NAME.search(parameter[1]) else parameter[0]
