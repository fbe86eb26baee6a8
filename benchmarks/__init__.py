"""Speed and memory as ratios to baselines in the same run: `python -m benchmarks`."""
