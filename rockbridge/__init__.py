"""From the readings of a moving rock slope to its strength, safety factor and runout."""
