rdmalab_test(tcpip
  SOURCES arp_test.cpp capture_test.cpp cpu_test.cpp hosts.cpp ipoib_test.cpp offload_test.cpp
          udp_test.cpp
  LIBRARIES rdmalab::test_rig)
