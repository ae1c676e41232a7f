"""The record of a choice that was made for the user."""

from dataclasses import dataclass

GIVEN = "given, not detected"


@dataclass(frozen=True)
class Decision:
    """At `step` (such as "scale"), `choice` was taken (such as "linear"), because of `reason`."""

    step: str
    choice: str
    reason: str
