"""PyTorch: the .pt2 archives of torch.export."""

from mo.front.formats import Format
from mo.front.pytorch.calls import IGNORED
from mo.front.pytorch.reader import read

FORMAT = Format("PyTorch", read, IGNORED)
