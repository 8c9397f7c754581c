"""The HTML report of a dedup run."""
