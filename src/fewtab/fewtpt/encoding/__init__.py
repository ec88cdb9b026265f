"""From tables and text to tensors."""
