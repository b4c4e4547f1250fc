"""Shapes: convex blocks, the ground, and how a slope is cut into both."""
