"""From readings to the persistence of the sliding surface, and all that follows from it."""
