"""What `body-tools init` proposes for a maker's model: feet, a standard pose, groups, presets and rules."""

from body_tools.onboarding.findings import Finding
from body_tools.onboarding.proposal import Proposal, propose_sidecar

__all__ = ["Finding", "Proposal", "propose_sidecar"]
