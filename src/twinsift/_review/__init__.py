"""What moderators do with a store: judge pairs, set categories, and undo either."""
