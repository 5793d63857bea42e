"""OpenVINO IR, version 11."""

from mo.back.targets import Target

TARGET = Target(
    "ir", ".writer:write", suffix=".xml", title="IR version 11", emitters=".emitters", runner="mo.front.ir.runner"
)
