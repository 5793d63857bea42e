"""What formats that carry each other's nodes agree on, without importing each other."""

# TensorFlow's extractor of this op decodes the attribute "definition", a NodeDef, and lowers it as the attribute "op".
SERIALIZED_NODE = "tf.SerializedNode"
