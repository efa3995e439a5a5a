rdmalab_library(workbench
  SOURCES as_lesson.cpp fabric_edits.cpp files.cpp form_table.cpp forms.cpp history.cpp recovery.cpp
          settings.cpp sketch.cpp
  PUBLIC rdmalab::panels)
