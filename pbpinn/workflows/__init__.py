"""The jobs that users run, each a path through the stages."""
