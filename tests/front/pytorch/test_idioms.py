"""Lines that models are written in, against eager PyTorch at sizes other than the example's."""

import pytest

from tests.front.pytorch.live import Function, assert_like_eager, exported, saved, torch

pytestmark = pytest.mark.slow
F = torch.nn.functional
IDIOMS = []


def idiom(function):
    IDIOMS.append(function)
    return function


@idiom
def writes_into_the_parts_of_a_split(x):
    y = x + 1
    first, second = y.unbind(1)[:2]
    first.mul_(second)
    y[..., 1:3].transpose(1, 2)[:, 0] = 7
    y[0].diagonal().zero_()
    return y, first + 0, second


@idiom
def a_write_into_the_base_shows_in_an_expanded_view(x):
    y = x[:, :1] * 2
    wide, kept = y.expand(-1, 3, -1), y.repeat(1, 3, 1)
    y.clamp_(min=0)
    return wide + 0, kept


@idiom
def writes_by_index_into_a_view(x):
    y = x.clone()
    y[:, 1][x[:, 0] > 0] = -1
    y[:, torch.tensor([2, 0]), -1] += x[:, :2, 0]
    y[:, 2].masked_fill_(x[:, 1] < 0, 5)
    return y


@idiom
def casts_that_copy_and_casts_that_do_not(x):
    y = x * 1
    y.float().detach().add_(1)
    y.long().add_(1)
    y.flatten(1)[:, 0] = 3
    y.mT.flatten(1)[:, 1] = 4
    return y


@idiom
def results_written_through_out(x):
    y = torch.zeros_like(x)
    torch.mul(x[:, 0], 2, out=y[:, 1])
    return y


@idiom
def a_loop_of_slice_assignments(x):
    y = x.new_zeros(x.shape[0], 4, x.shape[2])
    for step in range(3):
        y[:, step + 1] = (y[:, step] + x[:, step]).tanh()
    return y


@idiom
def promotion(x):
    whole = (x * 5).int()
    return whole / 2, whole // -3, whole % -3, whole + torch.tensor(2), (x > 0) * 1.5, (x > 0).sum(1), whole.sqrt() > 1


@idiom
def arithmetic_on_sizes(x):
    length = x.shape[2]
    padded = F.pad(x, (0, -length % 4))
    return padded, x * length**-0.5, x[..., length // 2 :], torch.arange(length) / length, x.roll(length // 3, 2)


@idiom
def resizing_and_pooling(x):
    image = x[:, None]
    return (
        F.interpolate(image, scale_factor=(2, 1.5), mode="bilinear"),
        F.interpolate(image, size=(5, x.shape[2] + 3), mode="bicubic"),
        F.max_pool2d(image, 2, 2, 1, ceil_mode=True),
        F.avg_pool2d(image, 2, 2, 1, ceil_mode=True, count_include_pad=False),
    )


@idiom
def sizes_that_depend_on_data(x):
    chosen = x[x > 0]
    return chosen, chosen.sum() / chosen.shape[0], x.flatten()[x.flatten().nonzero()[:, 0]]


@pytest.mark.parametrize("function", IDIOMS)
def test_idiom(function):
    torch.manual_seed(0)
    model, feeds = Function(function), [[torch.randn(shape)] for shape in ((2, 3, 10), (1, 3, 13), (3, 3, 9))]
    assert_like_eager(saved(exported(model, *feeds[:2])), model, feeds)
