"""What every reader shares: limits, diagnostics, file access, and the draft that a reader fills."""
