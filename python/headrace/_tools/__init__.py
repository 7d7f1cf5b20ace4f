"""What is built on runs. No tool uses another."""
