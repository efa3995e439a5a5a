# cmake -DPROGRAM=... -DVERSION=... -DOUTPUT=... -P manual.cmake
# Writes the man page. The program describes its own commands, so that the two cannot differ.
execute_process(COMMAND ${PROGRAM} __manual OUTPUT_VARIABLE commands
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(TIMESTAMP date "%Y-%m-%d" UTC)
configure_file(${CMAKE_CURRENT_LIST_DIR}/rdmalab.1.in ${OUTPUT} @ONLY)
execute_process(COMMAND gzip -9nf ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
