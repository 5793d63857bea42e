<?xml version="1.0" encoding="UTF-8"?>
<net name="frozen" version="11">
<layers>
<layer id="0" name="image" type="Parameter" version="opset1">
	<data shape="1,32,32,3" element_type="f32"/>
	<output><port id="0" precision="FP32" names="image:0"><dim>1</dim><dim>32</dim><dim>32</dim><dim>3</dim></port></output>
</layer>
<layer id="1" name="image/preprocessing/Const" type="Const" version="opset1">
	<data element_type="i64" shape="4" offset="0" size="32"/>
	<output><port id="0" precision="I64"><dim>4</dim></port></output>
</layer>
<layer id="2" name="image/preprocessing" type="Transpose" version="opset1">
	<input><port id="0" precision="FP32"><dim>1</dim><dim>32</dim><dim>32</dim><dim>3</dim></port><port id="1" precision="I64"><dim>4</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>3</dim><dim>32</dim><dim>32</dim></port></output>
</layer>
<layer id="3" name="stem/Conv2D/Const" type="Const" version="opset1">
	<data element_type="f32" shape="1,3,1,1" offset="32" size="12"/>
	<output><port id="0" precision="FP32"><dim>1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></output>
</layer>
<layer id="4" name="stem/Conv2D" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>3</dim><dim>32</dim><dim>32</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>3</dim><dim>32</dim><dim>32</dim></port></output>
</layer>
<layer id="5" name="stem/FusedBatchNormV3/Const" type="Const" version="opset1">
	<data element_type="f32" shape="8,3,3,3" offset="44" size="864"/>
	<output><port id="0" precision="FP32"><dim>8</dim><dim>3</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="6" name="stem/FusedBatchNormV3/Convolution" type="Convolution" version="opset1">
	<data dilations="1,1" strides="2,2" pads_begin="0,0" pads_end="0,0" auto_pad="same_upper"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>3</dim><dim>32</dim><dim>32</dim></port><port id="1" precision="FP32"><dim>8</dim><dim>3</dim><dim>3</dim><dim>3</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="7" name="stem/FusedBatchNormV3/Const_1" type="Const" version="opset1">
	<data element_type="f32" shape="1,8,1,1" offset="908" size="32"/>
	<output><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></output>
</layer>
<layer id="8" name="stem/FusedBatchNormV3" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="9" name="Relu" type="ReLU" version="opset1">
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></input>
	<output><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="10" name="block/a/FusedBatchNormV3/Const_compressed" type="Const" version="opset1">
	<data element_type="f16" shape="8,8,3,3" offset="940" size="1152"/>
	<output><port id="0" precision="FP16"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="11" name="block/a/FusedBatchNormV3/Const" type="Convert" version="opset1">
	<data destination_type="f32"/>
	<input><port id="0" precision="FP16"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input><rt_info><attribute name="decompression" version="0"/></rt_info>
	<output><port id="1" precision="FP32"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="12" name="block/a/FusedBatchNormV3/Convolution" type="Convolution" version="opset1">
	<data dilations="1,1" strides="1,1" pads_begin="0,0" pads_end="0,0" auto_pad="same_upper"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="13" name="block/a/FusedBatchNormV3/Const_1" type="Const" version="opset1">
	<data element_type="f32" shape="1,8,1,1" offset="2092" size="32"/>
	<output><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></output>
</layer>
<layer id="14" name="block/a/FusedBatchNormV3" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="15" name="Relu_1" type="ReLU" version="opset1">
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></input>
	<output><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="16" name="block/b/FusedBatchNormV3/Const_compressed" type="Const" version="opset1">
	<data element_type="f16" shape="8,8,3,3" offset="2124" size="1152"/>
	<output><port id="0" precision="FP16"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="17" name="block/b/FusedBatchNormV3/Const" type="Convert" version="opset1">
	<data destination_type="f32"/>
	<input><port id="0" precision="FP16"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input><rt_info><attribute name="decompression" version="0"/></rt_info>
	<output><port id="1" precision="FP32"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="18" name="block/b/FusedBatchNormV3/Convolution" type="Convolution" version="opset1">
	<data dilations="1,1" strides="1,1" pads_begin="0,0" pads_end="0,0" auto_pad="same_upper"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>8</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="19" name="block/b/FusedBatchNormV3/Const_1" type="Const" version="opset1">
	<data element_type="f32" shape="1,8,1,1" offset="3276" size="32"/>
	<output><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></output>
</layer>
<layer id="20" name="block/b/FusedBatchNormV3" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>1</dim><dim>1</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="21" name="add" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="22" name="Relu_2" type="ReLU" version="opset1">
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></input>
	<output><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></output>
</layer>
<layer id="23" name="MaxPool2d" type="MaxPool" version="opset1">
	<data kernel="2,2" rounding_type="floor" strides="2,2" pads_begin="0,0" pads_end="0,0" auto_pad="explicit"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>16</dim><dim>16</dim></port></input>
	<output><port id="1" precision="FP32"><dim>1</dim><dim>8</dim><dim>8</dim><dim>8</dim></port></output>
</layer>
<layer id="24" name="head/FusedBatchNormV3/Const_compressed" type="Const" version="opset1">
	<data element_type="f16" shape="16,8,3,3" offset="3308" size="2304"/>
	<output><port id="0" precision="FP16"><dim>16</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="25" name="head/FusedBatchNormV3/Const" type="Convert" version="opset1">
	<data destination_type="f32"/>
	<input><port id="0" precision="FP16"><dim>16</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input><rt_info><attribute name="decompression" version="0"/></rt_info>
	<output><port id="1" precision="FP32"><dim>16</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></output>
</layer>
<layer id="26" name="head/FusedBatchNormV3/Convolution" type="Convolution" version="opset1">
	<data dilations="1,1" strides="1,1" pads_begin="0,0" pads_end="0,0" auto_pad="same_upper"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>8</dim><dim>8</dim><dim>8</dim></port><port id="1" precision="FP32"><dim>16</dim><dim>8</dim><dim>3</dim><dim>3</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port></output>
</layer>
<layer id="27" name="head/FusedBatchNormV3/Const_1" type="Const" version="opset1">
	<data element_type="f32" shape="1,16,1,1" offset="5612" size="64"/>
	<output><port id="0" precision="FP32"><dim>1</dim><dim>16</dim><dim>1</dim><dim>1</dim></port></output>
</layer>
<layer id="28" name="head/FusedBatchNormV3" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>16</dim><dim>1</dim><dim>1</dim></port></input>
	<output><port id="2" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port></output>
</layer>
<layer id="29" name="Relu6" type="Clamp" version="opset1">
	<data min="0.0" max="6.0"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port></input>
	<output><port id="1" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port></output>
</layer>
<layer id="30" name="Mean/Const" type="Const" version="opset1">
	<data element_type="i64" shape="2" offset="5680" size="16"/>
	<output><port id="0" precision="I64"><dim>2</dim></port></output>
</layer>
<layer id="31" name="Mean" type="ReduceMean" version="opset1">
	<data keep_dims="false"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>16</dim><dim>8</dim><dim>8</dim></port><port id="1" precision="I64"><dim>2</dim></port></input>
	<output><port id="2" precision="FP32" names="Mean:0"><dim>1</dim><dim>16</dim></port></output>
</layer>
<layer id="32" name="matmul/b_compressed" type="Const" version="opset1">
	<data element_type="f16" shape="16,10" offset="5696" size="320"/>
	<output><port id="0" precision="FP16"><dim>16</dim><dim>10</dim></port></output>
</layer>
<layer id="33" name="matmul/b" type="Convert" version="opset1">
	<data destination_type="f32"/>
	<input><port id="0" precision="FP16"><dim>16</dim><dim>10</dim></port></input><rt_info><attribute name="decompression" version="0"/></rt_info>
	<output><port id="1" precision="FP32"><dim>16</dim><dim>10</dim></port></output>
</layer>
<layer id="34" name="matmul" type="MatMul" version="opset1">
	<data transpose_a="false" transpose_b="false"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>16</dim></port><port id="1" precision="FP32"><dim>16</dim><dim>10</dim></port></input>
	<output><port id="2" precision="FP32" names="matmul:0"><dim>1</dim><dim>10</dim></port></output>
</layer>
<layer id="35" name="add_1/y" type="Const" version="opset1">
	<data element_type="f32" shape="10" offset="6016" size="40"/>
	<output><port id="0" precision="FP32"><dim>10</dim></port></output>
</layer>
<layer id="36" name="add_1" type="Add" version="opset1">
	<data auto_broadcast="numpy"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>10</dim></port><port id="1" precision="FP32"><dim>10</dim></port></input>
	<output><port id="2" precision="FP32" names="add_1:0"><dim>1</dim><dim>10</dim></port></output>
</layer>
<layer id="37" name="scores" type="SoftMax" version="opset1">
	<data axis="1"/>
	<input><port id="0" precision="FP32"><dim>1</dim><dim>10</dim></port></input>
	<output><port id="1" precision="FP32" names="scores:0"><dim>1</dim><dim>10</dim></port></output>
</layer>
<layer id="38" name="scores/sink_port_0" type="Result" version="opset1">
	<input><port id="0" precision="FP32"><dim>1</dim><dim>10</dim></port></input></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="4" to-port="0"/>
<edge from-layer="3" from-port="0" to-layer="4" to-port="1"/>
<edge from-layer="4" from-port="2" to-layer="6" to-port="0"/>
<edge from-layer="5" from-port="0" to-layer="6" to-port="1"/>
<edge from-layer="6" from-port="2" to-layer="8" to-port="0"/>
<edge from-layer="7" from-port="0" to-layer="8" to-port="1"/>
<edge from-layer="8" from-port="2" to-layer="9" to-port="0"/>
<edge from-layer="10" from-port="0" to-layer="11" to-port="0"/>
<edge from-layer="9" from-port="1" to-layer="12" to-port="0"/>
<edge from-layer="11" from-port="1" to-layer="12" to-port="1"/>
<edge from-layer="12" from-port="2" to-layer="14" to-port="0"/>
<edge from-layer="13" from-port="0" to-layer="14" to-port="1"/>
<edge from-layer="14" from-port="2" to-layer="15" to-port="0"/>
<edge from-layer="16" from-port="0" to-layer="17" to-port="0"/>
<edge from-layer="15" from-port="1" to-layer="18" to-port="0"/>
<edge from-layer="17" from-port="1" to-layer="18" to-port="1"/>
<edge from-layer="18" from-port="2" to-layer="20" to-port="0"/>
<edge from-layer="19" from-port="0" to-layer="20" to-port="1"/>
<edge from-layer="9" from-port="1" to-layer="21" to-port="0"/>
<edge from-layer="20" from-port="2" to-layer="21" to-port="1"/>
<edge from-layer="21" from-port="2" to-layer="22" to-port="0"/>
<edge from-layer="22" from-port="1" to-layer="23" to-port="0"/>
<edge from-layer="24" from-port="0" to-layer="25" to-port="0"/>
<edge from-layer="23" from-port="1" to-layer="26" to-port="0"/>
<edge from-layer="25" from-port="1" to-layer="26" to-port="1"/>
<edge from-layer="26" from-port="2" to-layer="28" to-port="0"/>
<edge from-layer="27" from-port="0" to-layer="28" to-port="1"/>
<edge from-layer="28" from-port="2" to-layer="29" to-port="0"/>
<edge from-layer="29" from-port="1" to-layer="31" to-port="0"/>
<edge from-layer="30" from-port="0" to-layer="31" to-port="1"/>
<edge from-layer="32" from-port="0" to-layer="33" to-port="0"/>
<edge from-layer="31" from-port="2" to-layer="34" to-port="0"/>
<edge from-layer="33" from-port="1" to-layer="34" to-port="1"/>
<edge from-layer="34" from-port="2" to-layer="36" to-port="0"/>
<edge from-layer="35" from-port="0" to-layer="36" to-port="1"/>
<edge from-layer="36" from-port="2" to-layer="37" to-port="0"/>
<edge from-layer="37" from-port="1" to-layer="38" to-port="0"/>
</edges>
<rt_info>
<MO_version value="0.1.0"/>
<conversion_parameters><mean_values value="((None, (123.68, 116.78, 103.94)),)"/><scale_values value="((None, (58.4, 57.1, 57.4)),)"/><reverse_input_channels value="True"/></conversion_parameters>
</rt_info>
</net>
