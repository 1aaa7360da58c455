<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS can lose the first reply to a new process, which then waits up to 3 s for the next announcement.
     The tests' client announces itself more often. The nodes under test keep their defaults. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="test_client" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
