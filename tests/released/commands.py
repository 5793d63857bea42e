"""The command lines that the release ran, and that today's code runs again in a copy of examples/demo."""

from pathlib import Path

HERE = Path(__file__).parent
EXAMPLES, WRITTEN = HERE / "examples", HERE / "written"

DEMO = (
    "--input_model frozen.pb --input_shape [1,32,32,3] --mean_values [123.68,116.78,103.94] "
    "--scale_values [58.4,57.1,57.4] --reverse_input_channels"
)
WRITING = {
    "ir": f"{DEMO} -o ir",
    "ir_fp32": f"{DEMO} -o ir_fp32 --compress_to_fp16=False",
    "onnx": f"{DEMO} -o onnx --target onnx --verify_data recorded.npz --json_summary summary.json",
    # SeeDot has no Softmax.
    "seedot": f"{DEMO} -o seedot --target seedot --seedot_scale 20 --output 0:scores",
}
ENDING = {
    "written": "-m frozen.pb -o out",
    "help": "--help",
    "version": "--version",
    "old_flag": "-m frozen.pb -o out --use_legacy_frontend",
    "no_model": "-o out",
    "missing_file": "-m absent.pb",
    "bad_shape": "-m frozen.pb --input_shape [1,x]",
    "unknown_output": "-m frozen.pb --output absent",
    "unknown_pass": "-m frozen.pb --disable_passes Absent",
    "refused_old_flag": "-m frozen.pb --remove_memory",
    "unknown_flag": "-m frozen.pb --absent",
    "ambiguous_flag": "-m frozen.pb --input_m x",
    "bad_switch": "-m frozen.pb --static_shape=perhaps",
    "bad_batch": "-m frozen.pb --batch 0",
    # The recorded outputs belong to other preprocessing.
    "mismatch": "-m onnx/frozen.onnx -o out --scale 2 --verify_data recorded.npz",
}


def success_lines(printed, folder):
    lines = [line for line in printed.splitlines() if line.startswith("[ SUCCESS ]")]
    return [line.replace(str(folder.resolve()), "<folder>").replace("\\", "/") for line in lines]
