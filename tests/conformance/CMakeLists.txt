rdmalab_test(conformance
  SOURCES cm_test.cpp errors_test.cpp fixture.cpp memory_test.cpp operations_test.cpp
          queues_test.cpp reliability_test.cpp states_test.cpp unreliable_test.cpp
  LIBRARIES rdmalab::hw rdmalab::sim)
rdmalab_softroce_test(conformance)
