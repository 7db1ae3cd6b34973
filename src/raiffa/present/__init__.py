"""A result's description as plots and as a web page."""
