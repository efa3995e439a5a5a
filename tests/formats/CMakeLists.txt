rdmalab_test(formats SOURCES formats_test.cpp LIBRARIES rdmalab::lessons)
