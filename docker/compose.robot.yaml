# The real robot: MHC_ADDRESS is its address, and MHC_LIBRARY your build of its low-level library.
services:
  mhc:
    extends:
      file: compose.yaml
      service: mhc
    cap_add: [SYS_NICE]
    volumes:
      - ${MHC_LIBRARY:?name your build of the low-level library}:/opt/llapi.so:ro
    command:
      - mhc
      - up
      - --robot=digit
      - --address=${MHC_ADDRESS:?name the robot's address}
      - --library=/opt/llapi.so
