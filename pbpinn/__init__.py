"""Biomolecular electrostatics with a physics-informed network."""
