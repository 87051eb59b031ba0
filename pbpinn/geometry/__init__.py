"""Stage 2: the solute's balls, its mesh and the training points. Imports no torch."""
