"""Loads other than weight."""
