"""The scene tree. It knows no robots."""
