rdmalab_library(verbs_types
  SOURCES ids.cpp qp_attributes.cpp timers.cpp
  PUBLIC rdmalab::base)
