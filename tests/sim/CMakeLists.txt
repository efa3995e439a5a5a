rdmalab_test(sim
  SOURCES rig.cpp cm_test.cpp hazard_test.cpp link_test.cpp property_test.cpp reliability_test.cpp
  LIBRARIES rdmalab::sim)
