"""The solver on an NVIDIA GPU. It needs the `cuda` extra, and is imported only when asked for."""
