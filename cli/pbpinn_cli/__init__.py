"""The pbpinn command."""
