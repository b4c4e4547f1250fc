"""From a scenario to a model, its loads and its calendar."""
