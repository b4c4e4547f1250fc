"""From a model to stored runs."""
