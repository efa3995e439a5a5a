rdmalab_library(test_support
  SOURCES main.cpp
  PUBLIC rdmalab::base doctest::doctest rapidcheck)
