"""From the `[sweep]` of a scenario to its cases, their runs and what they show."""
