"""What compiled code is written with: compiler flags, tuple vectors and vector lanes."""
