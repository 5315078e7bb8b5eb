"""The box demo: a scene, and a script that moves the box with ordinary directives."""
