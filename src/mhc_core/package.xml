<?xml version="1.0"?>
<package format="3">
  <name>mhc_core</name>
  <version>0.1.0</version>
  <description>Digit's description, the controller's logic, the skills and the mhc command</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-platformdirs</exec_depend>
  <exec_depend>python3-transforms3d</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: daqp, onnxruntime, tyro -->
  <export><build_type>ament_python</build_type></export>
</package>
