"""Every topic's name, type and quality of service."""

from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, LaserScan, PointCloud2
from std_msgs.msg import Bool, Float64MultiArray, String, UInt8MultiArray
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, MarkerArray

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # The standalone wheels have none.
    TFMessage = None

_QUEUED = QoSProfile(depth=100)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort reader matches any writer, and with a depth of one it never works through a backlog.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Topic(NamedTuple):
    name: str
    type: Any
    writing: QoSProfile = _QUEUED
    reading: QoSProfile = _QUEUED
    other_type: Any = None
    """Is read in place of `type` if that is what is published."""
    maybe_volatile: bool = False
    """A latched reader does not match a volatile writer, so such a topic is read both ways."""


MAP = Topic("map", OccupancyGrid, _LATCHED, _LATCHED, maybe_volatile=True)
COST_MAP = Topic("cost_map", OccupancyGrid, _LATCHED, _LATCHED)
LEARNED_COST = Topic("learned_cost", UInt8MultiArray, _LATCHED, _LATCHED)
ROUTE = Topic("route", Path, _LATCHED, _LATCHED)
ODOM = Topic("odom", Odometry, reading=_NEWEST)
SCAN = Topic("scan", LaserScan, reading=_NEWEST)
TRACKS = Topic("tracks", MarkerArray, reading=_NEWEST)
FORECASTS = Topic("forecasts", PointCloud2, reading=_NEWEST)
FORECAST_MAP = Topic("forecast_map", OccupancyGrid, _LATCHED, _LATCHED)
TELEOP = Topic("teleop/cmd_vel", Twist, reading=_NEWEST, other_type=TwistStamped)
PLAN = Topic("plan", Path, reading=_NEWEST)
GOAL = Topic("goal_pose", PoseStamped)
PATH = Topic("path", Path)
SEEN = Topic("seen", PointCloud2, reading=_NEWEST)
MARKERS = Topic("markers", MarkerArray)
DEMONSTRATION = Topic("demonstration", Path)
CLICKED_POINT = Topic("clicked_point", PointStamped)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray)
CLOCK = Topic("clock", Clock, reading=_NEWEST)
TF = Topic("tf", TFMessage, reading=QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT))
TF_STATIC = Topic("tf_static", TFMessage, _LATCHED, QoSProfile(depth=100, durability=_LATCHED.durability))

# One state may be split over several messages, so none may push another out.
JOINT_STATES = Topic(
    "joint_states", JointState, reading=QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
)
JOINT_TRAJECTORY = Topic("joint_trajectory", JointTrajectory)
JOINT_COMMANDS = Topic("joint_commands", Float64MultiArray)
ROBOT_DESCRIPTION = Topic("robot_description", String, _LATCHED, _LATCHED)
GUIDING = Topic("teach/guiding", Bool, _LATCHED, _LATCHED)
OBSTACLES = Topic("obstacles", MarkerArray)
LATCHED_OBSTACLES = OBSTACLES._replace(writing=_LATCHED, reading=QoSProfile(depth=100, durability=_LATCHED.durability))
OBJECTS = Topic("objects", MarkerArray, reading=_NEWEST)
GOAL_MARKER_UPDATE = Topic("goal_marker/update", InteractiveMarkerUpdate)
GOAL_MARKER_FEEDBACK = Topic("goal_marker/feedback", InteractiveMarkerFeedback)
GOAL_MARKER_SERVICE = "goal_marker/get_interactive_markers"

TEACHING_SERVICES = {action: f"teach/{action}" for action in ("start", "stop", "undo", "clear", "list", "remove")}


def cmd_vel(*, stamped: bool) -> Topic:
    return Topic("cmd_vel", TwistStamped if stamped else Twist)
