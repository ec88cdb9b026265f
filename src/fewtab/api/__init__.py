"""The Python verbs. Each returns the record that its command prints with `--json`."""

from fewtab.api.model import Model

__all__ = ["Model"]
