"""Stage 1: from a structure file to atoms with charges and radii. Imports no torch."""
