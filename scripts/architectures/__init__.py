"""The parts of make_architectures.py."""
