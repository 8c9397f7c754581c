"""Secrets of URLs stay out of messages."""

import pickle

import pytest

from twinsift.errors import InputError, TwinsiftWarning, UsageError


@pytest.mark.parametrize("kind", [InputError, UsageError, TwinsiftWarning])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Cannot read https://me:p@ss@host/a.csv: no.", "Cannot read https://host/a.csv: no."),
        ("HTTPS://token@host/a@b.csv", "HTTPS://host/a@b.csv"),
        ("s3://id:secret@bucket/a.csv", "s3://bucket/a.csv"),
        (
            "https://host/a?sv=1&sig=x%2F.y=, line 3: no.",
            "https://host/a?sv=1&sig=***, line 3: no.",
        ),
        (
            "'https://host/a?X-Amz-Credential=a/b&X-Amz-Security-Token=c&X-Amz-Signature=d'.",
            "'https://host/a?X-Amz-Credential=***&X-Amz-Security-Token=***&X-Amz-Signature=***'.",
        ),
        ("https://host/?p=12&author=me", None),
        ("abfs://container@account/a.csv", None),
        ("me:you@home/a?key=1.csv", None),
    ],
)
def test_messages_hide_logins_and_signatures(kind, written, shown):
    error = kind(written)
    assert error.args == pickle.loads(pickle.dumps(error)).args == (shown or written,)
