"""Common jobs, as short compositions of the questions below them."""
