"""Speed, memory and accuracy beside other programs. Run each module with `python -m benchmarks.NAME`."""
