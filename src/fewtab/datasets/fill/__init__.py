"""The fill examples: where they come from, and how they are stored."""
