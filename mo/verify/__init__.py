"""--verify: runs the written model and the source, compares them, and finds the cause of a mismatch."""

from mo.verify.session import verify
from mo.verify.written import Written

__all__ = ["Written", "verify"]
