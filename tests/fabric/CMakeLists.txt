rdmalab_test(fabric
  SOURCES address_plan_test.cpp captures_test.cpp ethernet_test.cpp fabric_test.cpp hpcc_test.cpp
          partitions_test.cpp tolerance_test.cpp shapes_test.cpp
  LIBRARIES rdmalab::fabric)
rdmalab_test(fabric_ibsim SOURCES ibsim_test.cpp LIBRARIES rdmalab::ibsim)

rdmalab_test(fabric_commands SOURCES commands_test.cpp limits_test.cpp outputs_test.cpp
  LIBRARIES rdmalab::fabric)
target_compile_definitions(test_fabric_commands PRIVATE RDMALAB_PROGRAM="$<TARGET_FILE:rdmalab>")
add_dependencies(test_fabric_commands rdmalab)
