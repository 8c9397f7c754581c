from tests.support.newsroom import desk, engine, pairs  # noqa: F401
