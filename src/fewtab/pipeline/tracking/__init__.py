"""MLflow logging, the registry and the serving wrapper."""
