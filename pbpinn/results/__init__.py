"""Stage 6: a solved molecule, its folder and its exports."""
