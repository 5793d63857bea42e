"""The source ops that stand for recognized parts of a detector."""

SUPPRESSION = "tf.ClassSuppression"
FITTED = "tf.Fitted"
IMAGE_LOOP = "tf.ImageLoop"
# Ends in "If", by which the ordinary extractor knows how to read its condition.
SIZE_CHOICE = "tf.SizeIf"
ROWS = "tf.DetectionRows"
RETINANET_ROWS = "tf.RetinaNetRows"
