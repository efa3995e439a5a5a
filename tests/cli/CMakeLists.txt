rdmalab_test(cli
  SOURCES author_test.cpp errors_test.cpp grade_test.cpp language_test.cpp lesson_test.cpp
          recording_test.cpp released_test.cpp shell_test.cpp two_machines_test.cpp
  LIBRARIES rdmalab::views)
target_compile_definitions(test_cli PRIVATE RDMALAB_PROGRAM="$<TARGET_FILE:rdmalab>")
add_dependencies(test_cli rdmalab)
rdmalab_softroce_test(cli --test-suite=softroce)
# It is among the longest, so it starts first.
set_tests_properties(cli PROPERTIES COST 100)
