"""Options, checked and frozen. Nothing here imports NumPy, so `--help` stays quick."""
