"""Physics on arrays."""
