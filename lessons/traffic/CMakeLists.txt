rdmalab_library(traffic
  SOURCES flow_file.cpp flow_table.cpp patterns.cpp report.cpp sheet.cpp sweep.cpp traffic.cpp
  PUBLIC rdmalab::trace
  PRIVATE rdmalab::fabric rdmalab::flow rdmalab::sim)
