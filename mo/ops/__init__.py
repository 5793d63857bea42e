"""The core op set, a file per family. Semantics follow OpenVINO's operation specification unless a class says so."""

from mo.graph.op import Assign as Assign
from mo.graph.op import Constant as Constant
from mo.graph.op import Op as Op
from mo.graph.op import Parameter as Parameter
from mo.graph.op import ReadValue as ReadValue
from mo.graph.op import Result as Result
from mo.ops.activations import *
from mo.ops.bits import *
from mo.ops.blocks import *
from mo.ops.control_flow import *
from mo.ops.custom import *
from mo.ops.detection import *
from mo.ops.elementwise import *
from mo.ops.indexing import *
from mo.ops.linear import *
from mo.ops.movement import *
from mo.ops.normalization import *
from mo.ops.quantization import *
from mo.ops.random import *
from mo.ops.recurrent import *
from mo.ops.reductions import *
from mo.ops.resize import *
from mo.ops.sampling import *
from mo.ops.shapes import *
from mo.ops.signal import *
from mo.ops.suppression import *
from mo.ops.windows import *
