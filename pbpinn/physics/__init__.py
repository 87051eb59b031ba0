"""Stage 4: the equation's residuals, and what is read off a trained network."""
