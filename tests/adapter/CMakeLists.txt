rdmalab_test(adapter
  SOURCES addressing_test.cpp datapath_test.cpp gpu_test.cpp profile_test.cpp
  LIBRARIES rdmalab::test_rig)
rdmalab_test(calibration SOURCES calibration_test.cpp LIBRARIES rdmalab::calibration)

# All the tables of the page. With the sanitizers, only the targets above are quick enough.
if(NOT RDMALAB_SANITIZE)
  add_test(NAME calibration_page
    COMMAND sh -c "cp \"$1\" page.md && \"$0\" page.md && diff \"$1\" page.md"
            $<TARGET_FILE:calibration> ${PROJECT_SOURCE_DIR}/docs/figures.md)
endif()
