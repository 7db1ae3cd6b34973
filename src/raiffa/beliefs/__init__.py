"""What is thought about the unknown. Every form offers the summaries of `base.Belief`."""
