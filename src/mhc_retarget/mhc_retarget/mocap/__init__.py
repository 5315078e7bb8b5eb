"""Live motion capture: a stream of poses in, directives out."""
