"""The fields of Paddle's protobuf files that conversion needs."""

from mo.front.protobuf import Field, Schema

SCHEMA = Schema(
    {
        "ProgramDesc": {"blocks": Field(1, "Block[]"), "version": Field(4, "Version")},
        "Version": {"number": Field(1, "int64")},
        "Block": {"variables": Field(3, "Variable[]"), "ops": Field(4, "Op[]")},
        "Variable": {"name": Field(1, "string"), "type": Field(2, "Type"), "persistable": Field(3, "bool")},
        "Type": {"kind": Field(1, "int32"), "dense": Field(3, "Levels")},
        "Levels": {"tensor": Field(1, "Tensor")},
        "Tensor": {"element": Field(1, "int32"), "dims": Field(2, "int64[]")},
        "Op": {
            "inputs": Field(1, "Slot[]"),
            "outputs": Field(2, "Slot[]"),
            "type": Field(3, "string"),
            "attributes": Field(4, "Attribute[]"),
        },
        "Slot": {"name": Field(1, "string"), "variables": Field(2, "string[]")},
        # After the name and the kind, the fields stand in the order of the kinds that choose them.
        "Attribute": {
            "name": Field(1, "string"),
            "kind": Field(2, "int32"),
            "int": Field(3, "int32"),
            "float": Field(4, "float"),
            "string": Field(5, "string"),
            "ints": Field(6, "int32[]"),
            "floats": Field(7, "float[]"),
            "strings": Field(8, "string[]"),
            "bool": Field(10, "bool"),
            "bools": Field(11, "bool[]"),
            "block": Field(12, "int32"),
            "long": Field(13, "int64"),
            "blocks": Field(14, "int32[]"),
            "longs": Field(15, "int64[]"),
            "doubles": Field(16, "double[]"),
            "variable": Field(17, "string"),
            "variables": Field(18, "string[]"),
            "double": Field(19, "double"),
            "scalar": Field(20, "Scalar"),
            "scalars": Field(21, "Scalar[]"),
        },
        "Scalar": {"bool": Field(2, "bool"), "long": Field(3, "int64"), "double": Field(4, "double")},
    }
)
