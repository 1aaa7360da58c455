"""Static balance: the support polygon, and moves of the centre of mass and the feet."""

from body_tools.kinematics.balance.result import BalanceResult
from body_tools.kinematics.balance.stance import Balance
from body_tools.kinematics.balance.support import Support

__all__ = ["Balance", "BalanceResult", "Support"]
