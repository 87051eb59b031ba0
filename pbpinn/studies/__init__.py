"""Validation problems with known answers, on the same trainer as the molecules."""
