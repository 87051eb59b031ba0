"""Stage 5: loss weights, norms and optimisers. Knows no equation."""
