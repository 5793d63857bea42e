"""Runs PyTorch's own samples of each op's arguments (OpInfo) through mo.

All the samples of an op are one program, since exporting takes most of the time.
"""

import warnings
from typing import NamedTuple

import mo
from tests.front.pytorch.live import TARGETS, Function, arrays, difference, pytree, runner, saved, torch

MOST_SAMPLES = 16
TOLERANCE = 1e-4


class Outcome(NamedTuple):
    """Counts of samples, one for each target."""

    passed: int
    refused: list[str]
    wrong: list[str]


def op_infos():
    from torch.testing._internal.common_methods_invocations import op_db

    return {".".join(filter(None, (info.name, info.variant_test_name))): info for info in op_db}


def _samples(info, dtype):
    """An even spread of those that have values in them."""
    torch.manual_seed(0)
    found = [
        sample
        for sample in info.sample_inputs("cpu", dtype)
        if all(0 < x.numel() < 50_000 and x.layout == torch.strided and not x.is_complex() for x in _tensors(sample))
    ]
    step = max(1, len(found) / MOST_SAMPLES)
    return [found[int(at * step)] for at in range(min(len(found), MOST_SAMPLES))]


def _tensors(sample):
    return [x for x in pytree.tree_leaves((sample.input, sample.args, sample.kwargs)) if isinstance(x, torch.Tensor)]


def _call(info, sample, tensors):
    """With the next of `tensors` in the place of each of the sample's own."""
    first, rest, named = pytree.tree_map_only(
        torch.Tensor, lambda _: next(tensors), (sample.input, sample.args, sample.kwargs)
    )
    results = pytree.tree_leaves(info.op(first, *rest, **named))
    tensors = [y for y in results if isinstance(y, torch.Tensor)]
    return [torch.view_as_real(y.resolve_conj()) if y.is_complex() else y for y in tensors]


def _program(info, samples, decomposed):
    """The archive, its inputs, and the outputs of eager PyTorch for each sample."""

    def copies(sample):
        return [x.detach().clone(memory_format=torch.contiguous_format) for x in _tensors(sample)]

    def function(*tensors):
        remaining = iter(tensors)
        return [_call(info, sample, remaining) for sample in samples]

    inputs = [x for sample in samples for x in copies(sample)]
    wanted = [arrays(_call(info, sample, iter(copies(sample)))) for sample in samples]
    program = torch.export.export(Function(function), tuple(inputs))
    return saved(program.run_decompositions() if decomposed else program), arrays(inputs), wanted


def _judge(info, samples, decomposed, targets):
    """A batch that fails as a whole is halved, until the samples at fault stand alone."""
    try:
        archive, inputs, wanted = _program(info, samples, decomposed)
    except Exception:  # PyTorch itself cannot export some samples, and has errors of all kinds for that.
        return _by_halves(info, samples, decomposed, targets) if len(samples) > 1 else Outcome(0, [], [])
    passed, refused, wrong, failed = 0, [], [], []
    for target in targets if any(wanted) else ():
        try:
            results = iter(runner(mo.convert_model(archive, target=target))(inputs))
        except Exception as error:  # So have the runtimes.
            if len(samples) > 1:
                failed.append(target)
            else:
                is_refusal = isinstance(error, mo.UnsupportedError)
                (refused if is_refusal else wrong).append(f"{target}: {str(error)[:300]!r} for {samples[0].summary()}")
            continue
        for sample, outputs in zip(samples, wanted, strict=True):
            if found := "".join([difference(next(results), want, TOLERANCE) for want in outputs]):
                wrong.append(f"{target}: {found} for {sample.summary()}")
            else:
                passed += 1
    rest = _by_halves(info, samples, decomposed, failed) if failed else Outcome(0, [], [])
    return Outcome(passed + rest.passed, refused + rest.refused, wrong + rest.wrong)


def _by_halves(info, samples, decomposed, targets):
    middle = len(samples) // 2
    first, second = (_judge(info, half, decomposed, targets) for half in (samples[:middle], samples[middle:]))
    return Outcome(*(a + b for a, b in zip(first, second, strict=True)))


def sweep(info, dtype=torch.float32, *, decomposed=False):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        samples = _samples(info, dtype) if dtype in info.supported_dtypes("cpu") else []
        return _judge(info, samples, decomposed, TARGETS) if samples else Outcome(0, [], [])
