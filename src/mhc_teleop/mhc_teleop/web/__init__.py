"""What the console, the player and the headset page share: the server and the 3D stage."""
