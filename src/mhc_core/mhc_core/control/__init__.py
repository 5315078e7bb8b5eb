"""From directives to commands: mixer, blender, policy and safety."""
