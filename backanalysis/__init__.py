"""Readings to knowledge: inversion, forecasts and failure time."""
