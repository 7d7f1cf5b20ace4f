"""What limits one setting: its threads' costs, the bottleneck, and a prediction."""
