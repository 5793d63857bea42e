"""Variations on the sub-graphs that the runtimes fuse or rewrite, to find the guards that those rewrites lack.

Most axes have equal sizes, so that a rewrite which confuses them still fits.
"""

from mo.graph.dims import unknown
from tests.ops.drawing import F32
from tests.random_graphs.growing import RandomGraph
from tests.random_graphs.near_misses import joins, layers, products

FAMILIES = [*joins.FAMILIES, *layers.FAMILIES, *products.FAMILIES]


class NearMiss(RandomGraph):
    """The seed picks the family. A step or two of the other generator may follow."""

    def __init__(self, seed, dynamic):
        self.family = FAMILIES[seed % len(FAMILIES)]
        super().__init__(seed, dynamic)

    def grow(self, dynamic):
        self.sizes, self.pool = (4,), []
        self.open_axes = self.pick([0], [0], [2, 3], [1], range(6)) if dynamic else ()
        while not self.pool:
            self.attempt(self.family)
        others = self.pool[:-1]
        for _ in range(self.pick(0, 0, 1, 2)):
            self.take_step(self.pool[-1])
        for at, port in enumerate([self.pool[-1], *others]):
            self.output(port, f"y{at}")

    def tensor(self, *shape, dtype=F32, low=-2, high=2):
        dims = [unknown() if axis in self.open_axes else size for axis, size in enumerate(shape)]
        return self.fed(dims, [self.values(shape, dtype, low, high)])

    def computed(self, *shape):
        """An input, or a value whose memory the runtime is free to use again."""
        x = self.tensor(*shape)
        return self.pick(x, self.reverse(x, [-1]), self.relu(x))

    def sizes_of(self, x):
        return self.evaluated(x)[0][0].shape

    def order(self, count):
        return self.rng.permutation(count).tolist()
