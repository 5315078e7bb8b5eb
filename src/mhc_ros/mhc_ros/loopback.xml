<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>loopback</transport_id>
        <type>UDPv4</type>
        <!-- Discovery's bursts overflow the default. -->
        <receiveBufferSize>4194304</receiveBufferSize>
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="mhc" is_default_profile="true">
      <rtps>
        <!-- ROS adds a transport for every interface, but this one has taken the ports by then. -->
        <userTransports><transport_id>loopback</transport_id></userTransports>
        <!-- A new node often misses our greeting, and by default the next is 3 s later. -->
        <builtin>
          <discovery_config>
            <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
  <!-- Fast DDS would report the missing shared memory as three errors in every node. -->
  <log><use_default>FALSE</use_default></log>
</dds>
