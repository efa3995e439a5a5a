rdmalab_library(trace
  SOURCES event_json.cpp history.cpp pcap.cpp recorder.cpp region_access.cpp sieve.cpp state.cpp
          trace_check.cpp trace_file.cpp trace_lines.cpp
  PUBLIC rdmalab::fabric rdmalab::wire)
