"""`mhc bench`. Each benchmark yields rows: what was measured, at its usual size and tenfold."""
