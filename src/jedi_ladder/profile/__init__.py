"""A tuned profile: the rule that `jedi tune` fits for one ladder, and that `ask` and `serve` load."""

from jedi_ladder.profile.stored import Profile, load_profile

__all__ = ["Profile", "load_profile"]
