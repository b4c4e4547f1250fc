"""What the solver is asked: settling, safety factor, creep, shaking and runout."""
