from tests.support.browser import browser, page  # noqa: F401
from tests.support.newsroom import desk, engine, pairs  # noqa: F401
