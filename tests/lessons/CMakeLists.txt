rdmalab_test(lessons
  SOURCES commands_test.cpp course_test.cpp fabric_steps_test.cpp format_test.cpp helpers.cpp
          input_test.cpp runner_test.cpp version_1_test.cpp
  LIBRARIES rdmalab::lessons)
rdmalab_softroce_test(lessons --test-suite=course)
# It is among the longest, so it starts first.
set_tests_properties(lessons PROPERTIES COST 100)
