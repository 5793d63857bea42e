"""The source ops that stand for recognized parts of a detector."""

SUPPRESSION = "tf.ClassSuppression"
FITTED = "tf.Fitted"
IMAGE_LOOP = "tf.ImageLoop"
ROWS = "tf.DetectionRows"
