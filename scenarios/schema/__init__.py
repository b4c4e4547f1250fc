"""The tables of a scenario file. A field's docstring is its entry in the manual."""
