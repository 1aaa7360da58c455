"""Messages in their wire form, and conversions between messages and arrays."""
