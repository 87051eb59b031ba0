"""Potentials from elsewhere, which the data term asks a network to match. Imports no torch."""
