"""Verifiers: how likely is this answer to be right?"""
