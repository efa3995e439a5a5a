rdmalab_library(trace
  SOURCES recorder.cpp
  PUBLIC rdmalab::fabric rdmalab::wire)
