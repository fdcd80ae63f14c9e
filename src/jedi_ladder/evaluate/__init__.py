"""Measures of a verifier."""
