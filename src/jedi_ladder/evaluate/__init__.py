"""Replay of recorded answers, the measures of a verifier and a ladder, and their reports."""
