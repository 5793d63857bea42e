"""TensorFlow."""

from pathlib import Path

from mo.front.detection import LeadingFields
from mo.front.formats import SIGNATURE, TEXT_START, Format, starts_with
from mo.graph.files import MappedFile
from mo.options import syntax
from mo.options.flags import Flag

# Element types and counts that the inputs already show, and hints to TensorFlow's own kernels.
_IGNORED = (
    "T Ta Tb Taxis Tblock_shape Tcrops Tdim TI Tidx Tindices Tlen Tmultiples Tpaddings Tparams Tperm Tshape U N Index "
    "SrcT index_type use_cudnn_on_gpu grad_a grad_b grad_x grad_y"
)
_KERAS = rb"\x89HDF|PK\x03\x04.{26}(?:metadata|config)\.json"
_TEXT = TEXT_START + rb"(?:#[^\n]*\n\s*)*(?:node|versions|library|meta_info_def|graph_def)\s*:?\s*[{<]"


def _recognize(file: MappedFile) -> float:
    if starts_with(_KERAS + b"|" + _TEXT, file):
        return True
    start = LeadingFields.of(file)
    if start.is_versioned:
        # A SavedModel has its version, and then MetaGraphs.
        return 0.5 * (start.nested.keys() <= {2})
    has_layers = 100 in start.nested or (2 in start.nested and start.is_text(1))
    return 0.5 * (1 in start.nested and not has_layers)


FORMAT = Format(
    "tf",
    title="TensorFlow",
    aliases=["tensorflow"],
    recognize=_recognize,
    suffixes=[".pb", ".pbtxt", ".meta", ".keras", ".h5", ".hdf5"],
    folder_files=["saved_model.pb", "saved_model.pbtxt"],
    packages=["tensorflow", "keras"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    flags=[
        Flag("--input_model_is_text", bool, "The GraphDef is text. This is also seen from the file."),
        Flag(
            "--saved_model_dir",
            Path,
            "A SavedModel folder.",
            metavar="DIR",
            names_model="saved_model",
            excludes=["input_model"],
        ),
        Flag("--saved_model_tags", syntax.names, "The tags of the MetaGraph to read.", metavar="TAGS", default=()),
        SIGNATURE,
        Flag(
            "--input_meta_graph",
            Path,
            "A .meta file, with its checkpoint beside it.",
            names_model=True,
            excludes=["input_model", "saved_model_dir"],
        ),
        Flag("--input_checkpoint", Path, "The variables of a graph that is not frozen."),
        Flag(
            "--tensorflow_object_detection_api_pipeline_config",
            Path,
            "The pipeline.config of an Object Detection API model. The output is then one list of detections.",
        ),
    ],
    ignored_attributes=frozenset(_IGNORED.split()),
    commutative={"Add", "AddV2", "Mul", "Maximum", "Minimum"},
)
