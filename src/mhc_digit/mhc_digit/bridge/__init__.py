"""The way to a real Digit: its low-level library, its websocket, and the loop between them."""
