"""Saved results to figures, 3D views and the report."""
