"""Flat figures, drawn by matplotlib."""
