"""From feeds and submitted links to stored, deduplicated and categorised articles."""
