rdmalab_test(agent
  SOURCES administrator_test.cpp agent_test.cpp testbed.cpp
  LIBRARIES rdmalab::test_rig)
