rdmalab_test(verbs_api SOURCES handles_test.cpp LIBRARIES rdmalab::sim)
