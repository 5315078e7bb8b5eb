"""The only part of MHC that imports ROS: thin nodes, and the conversions they share."""
