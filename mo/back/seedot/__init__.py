"""SeeDot, the language that CrypTFlow's Athos compiles for secure inference."""

from mo.back.targets import Target

TARGET = Target(
    "seedot",
    ".writer:write",
    suffix=".pkl",
    title="SeeDot",
    emitters=".emitters",
    interpreter=".client:INTERPRETER",
    # They make weights much smaller or larger, which floats bear and fixed-point numbers do not.
    disables=["FoldScaleIntoConsumer", "FoldShiftIntoConsumer", "ShiftBeforeScale"],
    # Weights were quantized until now, and the lowerings leave the windows channels-last.
    repeats={
        "lower": ["FoldConstants"],
        "legalize": ["RemoveNoOps", "RemoveNeutralOperand", "MergeTransposes", "FoldTransposeIntoFlattenedWeights"],
    },
)
