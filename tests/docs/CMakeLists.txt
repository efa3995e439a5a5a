# docs_test(NAME CLASS...) runs these classes of test_docs.py, with Debian's Python and its modules.
function(docs_test name)
  add_test(NAME ${name}
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_docs.py $<TARGET_FILE:rdmalab> ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skip_status} COST 100)
endfunction()

docs_test(lesson_transcripts Lessons)
# Like the suite `long`, these would take minutes under the sanitizers.
if(NOT RDMALAB_SANITIZE)
  docs_test(docs Checker Links Commands)
endif()
