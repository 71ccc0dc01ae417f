"""The parts of lab.py, one job a file."""
