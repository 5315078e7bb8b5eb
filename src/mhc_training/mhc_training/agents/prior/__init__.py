"""Our agent: a model-based prior, and a recurrent network that steers and overrules it.

Tensors here have the shape (robots, 2, size). Row 0 is the world as the left side sees it, and row
1 its mirror image, in which the right side is a left side too. So one leg's code serves both, and
a mirrored input gives an exactly mirrored output.

Each operation becomes a node of the ONNX graph, and a node costs a microsecond whatever its size.
Hence the few wide matrix products where several narrow steps would do.
"""
