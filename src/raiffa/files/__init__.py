"""From bytes to models and back: one module per format."""
