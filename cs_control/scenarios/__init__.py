"""Typed settings wired into running objects, with no ROS."""
