rdmalab_program(hop_cost SOURCES hop_cost.cpp LIBRARIES rdmalab::sim)
add_subdirectory(calibration)

# The tests that compare with ibsim use this too.
rdmalab_library(ibsim SOURCES ibsim.cpp PUBLIC rdmalab::fabric)
rdmalab_program(bring_up SOURCES bring_up.cpp LIBRARIES rdmalab::ibsim rdmalab::sim)

if(TARGET rdmalab::imgui)
  rdmalab_program(gui_cost SOURCES gui_cost.cpp
    LIBRARIES rdmalab::window rdmalab::sim rdmalab::traffic rdmalab::imgui)
endif()
