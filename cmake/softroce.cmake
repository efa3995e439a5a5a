# rdmalab_softroce_test(NAME [ARGS...]) also runs the program test_NAME on SoftRoCE, in one boot of
# the guest, with RDMALAB_TEST_BACKEND=hw. Cases in TEST_SUITE("softroce") run only there; pass
# --test-suite=softroce to run nothing else.
function(rdmalab_softroce_test name)
  add_test(NAME ${name}_on_softroce
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/softroce-test ${skip_status} $<TARGET_FILE:test_${name}>
            ${ARGN})
  set_tests_properties(${name}_on_softroce PROPERTIES
    LABELS softroce SKIP_RETURN_CODE ${skip_status} PROCESSORS 2)
endfunction()
