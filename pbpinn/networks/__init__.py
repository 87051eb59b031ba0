"""Stage 3: the neurons, and the networks made of them."""
