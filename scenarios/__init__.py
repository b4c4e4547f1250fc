"""Files to models, and models to stored runs."""
