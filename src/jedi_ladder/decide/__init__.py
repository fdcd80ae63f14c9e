"""Typed decisions: a state and its options go in, and a distribution comes out of forward passes alone."""

from jedi_ladder.decide.decider import Decider
from jedi_ladder.decide.request import DecisionRequest

__all__ = ["Decider", "DecisionRequest"]
