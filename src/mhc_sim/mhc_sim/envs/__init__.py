"""Gymnasium environments whose actions are directives, with the controller inside."""
