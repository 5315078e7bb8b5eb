"""The browser console: the robot in 3D, and one more source of directives."""
