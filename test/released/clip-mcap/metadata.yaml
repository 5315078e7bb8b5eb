rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1000000000
  files:
  - duration:
      nanoseconds: 1000000000
    message_count: 6
    path: clip-mcap.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 6
  relative_file_paths:
  - clip-mcap.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 6
    topic_metadata:
      name: /mhc/directive
      offered_qos_profiles: ''
      serialization_format: cdr
      type: mhc_msgs/msg/MotionDirective
      type_description_hash: 
        RIHS01_abe8967375d8b8b4a8a4dd8522247a012138529b3cee95e14c794c911c3c8c15
  version: 8
