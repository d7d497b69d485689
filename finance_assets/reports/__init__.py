"""Figures for people to read."""
