"""Ways to compare documents, and the one definition of a match that all engines share."""
