"""What users launch: the controller node, the stack's launcher and `RosClient`."""
