import pytest

from mo.testing import check_rewrite, check_unchanged, op_types


def shuffled(b, split=(-1, 4, 4, 2, 3), order=(0, 1, 2, 4, 3), joined=(-1, 4, 4, 6)):
    x = b.move_axis(b.convolution(b.parameter("x", (2, 3, 4, 4)), b.random(6, 3, 1, 1)), 1, 3)
    b.output(b.reshape(b.transpose(b.reshape(x, split), order), joined), "y")
    return b.graph


def test_a_channel_shuffle_becomes_a_gather(b):
    assert op_types(check_rewrite(shuffled(b), "ShuffleToGather")) == ["Convolution", "Transpose", "Gather"]


@pytest.mark.parametrize(
    "change", [{"order": (0, 2, 1, 4, 3)}, {"split": (-1, 4, 2, 4, 3)}, {"joined": (-1, 4, 6, 4)}], ids=str
)
def test_other_rearrangements_are_kept(b, change):
    check_unchanged(shuffled(b, **change), "ShuffleToGather")


def test_a_shuffle_stays_if_the_channels_could_change_with_the_input(b):
    split = b.reshape(b.parameter("x", (1, 4, 6)), [1, -1, 2, 3])
    b.output(b.reshape(b.transpose(split, (0, 1, 3, 2)), [1, -1, 6]), "y")
    check_unchanged(b.graph, "ShuffleToGather")


@pytest.mark.parametrize("leading", [(2,), (2, 5)])
def test_only_a_shuffle_with_spatial_axes_becomes_a_gather(b, leading):
    x, rank = b.matmul(b.parameter("x", (*leading, 4)), b.random(4, 6)), len(leading)
    swapped = b.transpose(b.reshape(x, [*leading, 2, 3]), (*range(rank), rank + 1, rank))
    b.output(b.reshape(swapped, [*leading, 6]), "y")
    (check_rewrite if rank > 1 else check_unchanged)(b.graph, "ShuffleToGather")
