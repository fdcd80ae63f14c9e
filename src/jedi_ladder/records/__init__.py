"""Recorded tasks and answers, as the offline commands read them."""
