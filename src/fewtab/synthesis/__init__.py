"""Generated training examples, and the demo's data."""
