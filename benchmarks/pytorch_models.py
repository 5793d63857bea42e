"""Models of timm with random weights, as torch.export saves them."""

from pathlib import Path


def exported(name: str, folder: Path) -> Path:
    import timm
    import torch

    torch.manual_seed(0)
    model = timm.create_model(name).eval()
    # Fresh models have many equal vectors of zeros and ones, which a converter would drop or write once.
    for values in model.state_dict().values():
        if values.dim() == 1:
            values.add_(torch.rand_like(values) * 0.1)
    torch.export.save(torch.export.export(model, (torch.zeros(1, 3, 224, 224),)), folder / "model.pt2")
    return folder / "model.pt2"
