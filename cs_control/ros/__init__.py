"""The nodes. Only this package imports ROS."""
