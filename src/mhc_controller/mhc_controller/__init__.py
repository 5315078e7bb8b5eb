"""The controller node and the sources that feed it."""
