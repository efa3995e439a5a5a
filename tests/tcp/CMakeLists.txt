rdmalab_test(tcp
  SOURCES conversation.cpp fabric_test.cpp opening_test.cpp property_test.cpp sockets_test.cpp
          transfer_test.cpp
  LIBRARIES rdmalab::test_rig rdmalab::hw)
