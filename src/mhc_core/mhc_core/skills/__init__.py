"""Going to a place, reaching, picking and placing, as directives.

A skill is a list of stages (`walking`, `reaching`, `handling`). Stages read the `Body`, and move
it by their travel and through the `Hands`. `Skills` puts them together for the client. All state
is in plain attributes, so that a simulation's snapshot can hold a running skill.
"""
