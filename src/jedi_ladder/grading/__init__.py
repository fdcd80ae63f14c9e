"""Extract a final answer, compare it with gold, run tests."""
