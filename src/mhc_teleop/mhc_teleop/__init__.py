"""Turns what people do into directives: gamepad, VR, the browser console and the clip player."""
