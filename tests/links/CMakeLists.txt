rdmalab_test(links
  SOURCES testbed.cpp credits_test.cpp deadlock_test.cpp engine_test.cpp fabric_test.cpp
          fifo_test.cpp lanes_test.cpp physical_test.cpp switch_test.cpp
  LIBRARIES rdmalab::test_rig)
