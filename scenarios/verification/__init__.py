"""Cases with known answers, each run as an ordinary scenario."""
