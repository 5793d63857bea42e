from mo.plugin import Builder, ModelError, Port, SourceNode, extractor, ops


@extractor("caffe", "Maxout")
def maxout(b: Builder, node: SourceNode, x: Port, *, pieces: int = 2) -> Port:
    """The largest of each run of `pieces` channels."""
    channels = x.shape[1]
    if not isinstance(channels, int) or pieces < 1 or channels % pieces:
        raise ModelError(f"{channels} channels do not divide into runs of {pieces}")
    runs = b.reshape(x, [b.size_of(x, 0), -1, pieces, b.shape_of(x, range(2, x.rank))])
    return b.reduce(ops.ReduceMax, runs, [2])
