"""The models of the two papers, their comparison models and their studies."""
