"""What this machine and this build are."""
