"""Jedi answers with the cheapest model that got it right."""
