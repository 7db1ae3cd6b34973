"""Arithmetic with no decision theory in it: arrays in, arrays out."""
