"""What a check reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """Numbers for the fitted model, where an absent one is 0, and what to tell a person of some."""

    features: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def note(self, name: str, value: float = 1.0, reason: str | None = None) -> None:
        if value:
            self.features[name] = float(value)
            if reason:
                self.reasons.setdefault(name, reason)
