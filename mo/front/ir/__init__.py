"""OpenVINO IR, versions 10 and 11."""

from mo.front.formats import TEXT_START, Format, starts_with

# An IR means what OpenVINO computes for it, so the corrections that wrap a layer are not added to it again.
_CORRECTIONS = (
    "InfiniteExtremes InfiniteDivisor InfiniteDoubles RoundToHalf SoftPlusTail ExactIntegerDivision ZeroEmptyBoxes "
    "ResizeAxisThatKeepsItsSize CropResizedByScale SuppressAllByScore StopBackwardRange StopBackwardSlice "
    "PadRealSignal ExactZeroLevel"
)

FORMAT = Format(
    "ir",
    title="OpenVINO IR",
    recognize=lambda file: starts_with(TEXT_START + rb"(?:<\?xml|<net\b|<!--|<!DOCTYPE net)", file),
    suffixes=[".xml"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    # Hints to a device about kernels and memory formats.
    ignored_attributes={"PrimitivesPriority", "InputMemoryFormats", "OutputMemoryFormats"},
    commutative={"Add", "Multiply", "Maximum", "Minimum"},
    disables=_CORRECTIONS.split(),
)
