"""Example inputs that ship with pbpinn."""
