# The simulator. The host's network keeps the console and ROS on the host's own loopback.
services:
  mhc:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    network_mode: host
    ipc: host
    init: true
    stop_signal: SIGINT
    stop_grace_period: 20s
