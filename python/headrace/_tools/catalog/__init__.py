"""What headrace offers, and how much of it this machine can measure."""
