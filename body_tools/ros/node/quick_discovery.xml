<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS can lose its one reply to a new process, which then waits for the next announcement: up to 3 s by
     default. This profile has a process announce itself four times a second. It changes nothing else. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="body_tools_quick_discovery" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
