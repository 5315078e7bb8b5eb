"""A stand-in for the real Digit, strict about all that is known of its two interfaces."""
