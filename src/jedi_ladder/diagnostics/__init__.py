"""`jedi diagnose`: is a verifier more than a length detector?"""
