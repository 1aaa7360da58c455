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

    # body_state_publisher and body_query_server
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

    # body_query_server
    require_measured_state: false  # robot.launch.py's argument of this name, true by default, wins
    world_frame: ""
    tf_timeout: 0.2
    collision_rules: ""
    default_chain_level: 1
    collision_detection: true
    self_collision_detection: true
    monitor_rate: 0.0
    monitor_margin: 0.02
    marker_rate: 10.0
    request_time_limit: 5.0
    # None by default. A parameter file cannot hold an empty list.
    # collision_from_visual: [all]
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

    # body_pose_publisher
    rate: 30.0
