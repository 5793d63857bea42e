"""The wheel's only top-level name is `mo`: extensions/ is installed as `mo.extensions`."""

import re
from pathlib import Path

from setuptools import find_namespace_packages, setup

HERE = Path(__file__).parent
EXTENSIONS = find_namespace_packages("extensions", exclude=["*__pycache__"])

setup(
    name="mo-converter",
    version=re.search(r'__version__ = "(.+)"', (HERE / "mo/version.py").read_text(encoding="utf-8"))[1],
    description="Converts and optimizes neural network models without their frameworks",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=[
        *find_namespace_packages(include=["mo", "mo.*"], exclude=["*__pycache__"]),
        "mo.extensions",
        *(f"mo.extensions.{name}" for name in EXTENSIONS),
    ],
    package_dir={"mo": "mo", "mo.extensions": "extensions"},
    package_data={"mo": ["py.typed"], "": ["*.json", "*.html", "*.css", "*.js"]},
    install_requires=(HERE / "requirements.txt").read_text(encoding="utf-8").splitlines(),
    extras_require={
        "openvino": ["openvino"],
        "onnxruntime": ["onnxruntime"],
        "tensorflow": ["tensorflow"],
        "mxnet": ["mxnet"],
        "paddle": ["paddlepaddle"],
        "torch": ["torch"],
        # --report needs nothing more, but install commands name this extra.
        "report": [],
        "test": [
            "pytest",
            "pytest-xdist",
            "openvino",
            "onnxruntime",
            "opencv-python-headless",
            "dask[distributed]",
            "playwright",
        ],
        "bench": ["openvino", "tensorflow", "tf-keras", "torch", "timm", "huggingface_hub", "matplotlib"],
        "fuzz": ["atheris"],
        "test-frameworks": ["tensorflow", "tf-keras", "ai-edge-litert"],
        "test-pytorch": ["torch", "torchvision", "timm", "transformers", "expecttest"],
        "lint": ["ruff", "mypy", "import-linter", "types-networkx", "types-protobuf", "types-defusedxml"],
    },
    entry_points={"console_scripts": ["mo = mo.cli:main"]},
)
