# Every parameter of the nodes, at its default. Copy what you change into a file of your own,
# and pass that as params_file. docs/interfaces.md describes each.
/**:
  ros__parameters:
    # All nodes
    model_file: ""
    robot_description: ""
    xacro_args: ""
    frame_prefix: ""
    use_robot_description_topic: false
    discovery_time: 3.5

    # All but body_pose_publisher
    max_state_age: 0.5
    publish_base_link: false

    # body_state_publisher
    publish_frequency: 0.0
    ignore_timestamp: false
    rest_passive_joints: true
    publish_link_frames: true
    publish_device_frames: true
    publish_optical_frames: true
    publish_sole_frames: true
    publish_rep120_soles: true
    publish_base_footprint: true
    publish_center_of_mass: true
    publish_standard_pose: true
    publish_robot_description: true
    imu_topic: ""
    odometry_topic: ""

    # body_query_server and body_tracker
    require_measured_state: false  # robot.launch.py's argument of this name, true by default, wins
    world_frame: ""
    tf_timeout: 0.2
    collision_rules: ""
    default_chain_level: 1
    collision_detection: true
    self_collision_detection: true
    # None by default. A parameter file cannot hold an empty list.
    # collision_from_visual: [all]

    # body_query_server
    monitor_rate: 0.0
    monitor_margin: 0.02
    marker_rate: 10.0
    request_time_limit: 5.0
    moveit_namespace: ""
    # other_bodies: [table, floor]
    # other_body:
    #   table:
    #     model_file: /path/to/table.body
    #     xacro_args: ""
    #     pose: [0.6, 0.0, 0.4]
    #     frame_id: ""
    #     collision_detection: true
    #     self_collision_detection: false
    #     movable: false
    #   floor:
    #     primitive: box
    #     sizes: [10.0, 10.0, 0.1]
    #     pose: [0.0, 0.0, -0.05]

    # body_tracker
    control_rate: 200.0
    command_topic: joint_commands
    command_type: JointState
    max_joint_velocity: 2.0
    max_joint_acceleration: 20.0
    clearance: 0.01
    keep_balance: true
    balance_margin: 0.02
    rest_pose: standard
    target_timeout: 0.25
    max_following_error: 0.35
    max_base_drift: 0.05
    # tracked_links: [left_hand, right_hand]
    # position_only_links: [right_hand]
    # target_weights: [1.0, 0.3, 1.0, 0.3]
    # base_links: [left_foot, right_foot]
    # command_joints: [shoulder, elbow, wrist]

    # body_pose_publisher
    rate: 30.0
    handles: false
