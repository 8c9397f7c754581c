"""The durable store: SQLite holds the facts, and sorted segments hold the bucket keys."""
