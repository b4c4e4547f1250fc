"""Displacement forecasts and the time-of-failure warning. Start at `station.forecast_station`."""
