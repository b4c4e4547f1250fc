"""The slope in three dimensions: its meshes, its pictures and its window."""
