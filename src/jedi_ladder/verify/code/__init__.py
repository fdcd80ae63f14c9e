"""Checks of a code answer: read it, or run the prompt's own examples on it. Hidden tests are never seen."""

from jedi_ladder.verify.code.run import run_examples
from jedi_ladder.verify.code.static import read_code

__all__ = ["read_code", "run_examples"]
