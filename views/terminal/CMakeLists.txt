rdmalab_library(terminal
  SOURCES close_ups.cpp course_text.cpp event_log.cpp fabric_ethernet.cpp fabric_tables.cpp
          fabric_text.cpp fabric_views.cpp ladder_text.cpp lesson_steps.cpp lesson_text.cpp
          machine_text.cpp progress.cpp screen.cpp transfer.cpp verdict_text.cpp
  PUBLIC rdmalab::fabric rdmalab::hw rdmalab::lessons rdmalab::panels rdmalab::views)
