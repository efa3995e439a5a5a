rdmalab_test(hw
  SOURCES cm_test.cpp machine_test.cpp threads_test.cpp verbs_test.cpp
  LIBRARIES rdmalab::hw)
rdmalab_softroce_test(hw --test-suite=softroce)
