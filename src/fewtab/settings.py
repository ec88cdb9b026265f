"""The base class of the sections of params.yaml. Each package defines the classes for its sections."""

from typing import ClassVar


class Settings:
    """Subclasses are frozen dataclasses that check their values in `__post_init__`."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    def at_least(self, low: float, *names: str) -> None:
        self.between(low, float("inf"), *names)

    def between(self, low: float, high: float, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not low <= value <= high:
                bound = f"at least {low}" if high == float("inf") else f"between {low} and {high}"
                raise ValueError(f"{name} must be {bound}, not {value}")
