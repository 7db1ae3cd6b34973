"""One module per question, each with its frozen result."""
