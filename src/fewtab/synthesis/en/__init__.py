"""English wording for generated examples."""
