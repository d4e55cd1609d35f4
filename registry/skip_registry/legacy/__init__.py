"""Moving in and out: legacy lists are imported and exported, and decorators are migrated."""
