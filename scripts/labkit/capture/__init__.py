"""Runs `poolproof capture` on real processes. Each case raises a `LabError` if it fails."""
