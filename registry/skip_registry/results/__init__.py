"""What runs record, and what those records prove."""
