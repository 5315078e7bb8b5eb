"""Tasks that are built on the skills, with their scenes, and the trials that measure the skills."""
