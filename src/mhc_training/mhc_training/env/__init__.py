"""What an agent trains in: lean robots with their flaws, ground, forces, directives and rewards."""
