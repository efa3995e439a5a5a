rdmalab_library(terminal
  SOURCES event_log.cpp ladder_text.cpp lesson_text.cpp machine_text.cpp screen.cpp
  PUBLIC rdmalab::fabric rdmalab::hw rdmalab::lessons rdmalab::views)
