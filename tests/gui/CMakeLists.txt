rdmalab_test(panels
  SOURCES fabric_models_test.cpp panels_test.cpp partial_trace_test.cpp state_test.cpp
  LIBRARIES rdmalab::panels)

rdmalab_test(page SOURCES page_test.cpp LIBRARIES rdmalab::gui)
rdmalab_test(workbench SOURCES workbench_test.cpp LIBRARIES rdmalab::workbench)

if(TARGET rdmalab::imgui)
  rdmalab_test(gui
    SOURCES agreement_test.cpp
            compare_frames_test.cpp export_test.cpp fabric_frames_test.cpp frames_test.cpp
            hardware_test.cpp hall_test.cpp partial_frames_test.cpp saving_test.cpp student.cpp workbench_frames_test.cpp
    LIBRARIES rdmalab::window rdmalab::imgui)
  target_compile_definitions(test_gui PRIVATE RDMALAB_PROGRAM="$<TARGET_FILE:rdmalab>")
  add_dependencies(test_gui rdmalab)
  rdmalab_softroce_test(gui --test-suite=softroce)
endif()
