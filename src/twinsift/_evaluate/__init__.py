"""Measuring quality: against labels, and against an exhaustive search."""
