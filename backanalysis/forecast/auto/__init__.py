"""The default model: an LSTM pretrained on simulated creep, in a blend with simpler rules."""
