rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1581492408
  files:
  - duration:
      nanoseconds: 1581492408
    message_count: 51
    path: recording.mcap
    starting_time:
      nanoseconds_since_epoch: 1799143077543459909
  message_count: 51
  relative_file_paths:
  - recording.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1799143077543459909
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 3
    topic_metadata:
      name: /mhc/directive
      offered_qos_profiles: ''
      serialization_format: cdr
      type: mhc_msgs/msg/MotionDirective
      type_description_hash: 
        RIHS01_abe8967375d8b8b4a8a4dd8522247a012138529b3cee95e14c794c911c3c8c15
  - message_count: 48
    topic_metadata:
      name: /mhc/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: mhc_msgs/msg/ControllerStatus
      type_description_hash: 
        RIHS01_436e82ad83a1b2b503ff1ec98280ab826a17df1febbe014ca719d84d02ccad2e
  version: 8
