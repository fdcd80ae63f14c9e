"""Tasks, answers, rungs, and the climb over them."""
