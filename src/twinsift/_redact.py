"""Hiding the secrets of URLs in messages, which end up in logs and bug reports."""

import re

# In a URL such as abfs://container@account, a name with no password is a part of the address.
_LOGIN = re.compile(r"(?:(?<=http://)|(?<=https://)|(?<=://)(?=[^\s/@:]*:))[^\s/]*@", re.IGNORECASE)
_QUERY_PARAMETER = re.compile(r"""([?&][\w.-]+=)[^\s&]*[^\s&.,:;'")]""")
_SECRET_NAME = re.compile(
    r"(sig|signature|token|credential|key|keyid|secret|password|auth|hmac|jwt)=", re.IGNORECASE
)


def without_secrets(message: str) -> str:
    """`message` less the login of each URL, and with *** for signatures, tokens and keys.

    Other query parameters stay, since they may be all that tells one input from another.
    """
    if "://" not in message:
        return message
    return _QUERY_PARAMETER.sub(_hidden_if_secret, _LOGIN.sub("", message))


def _hidden_if_secret(parameter: re.Match[str]) -> str:
    return f"{parameter[1]}***" if _SECRET_NAME.search(parameter[1]) else parameter[0]
