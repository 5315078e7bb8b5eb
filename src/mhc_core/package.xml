<?xml version="1.0"?>
<package format="3">
  <name>mhc_core</name>
  <version>0.1.0</version>
  <description>Digit's description, directives, safety, and the clip and policy files</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <export><build_type>ament_python</build_type></export>
</package>
