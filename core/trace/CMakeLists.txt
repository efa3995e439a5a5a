rdmalab_library(trace
  SOURCES recorder.cpp
  PUBLIC rdmalab::verbs_types)
