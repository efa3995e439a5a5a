rdmalab_library(test_rig
  SOURCES findings.cpp rig.cpp sandbox.cpp
  PUBLIC rdmalab::sim rdmalab::test_support)
rdmalab_unoptimised(rdmalab_test_rig)
rdmalab_test(sim
  SOURCES cm_test.cpp hazard_test.cpp link_test.cpp property_test.cpp reliability_test.cpp
  LIBRARIES rdmalab::test_rig)
