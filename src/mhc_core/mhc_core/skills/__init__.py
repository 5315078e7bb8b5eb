"""Going to a place, reaching, picking and placing, as directives.

A skill is a list of stages (`walking`, `reaching`, `picking`, `placing`, `handling`). Stages read
the `Body`, and move it by their travel and through the `Hands`. The `Repertoire` puts them together
for a client. All state is in plain attributes, so that a simulation's snapshot can hold it.
"""
