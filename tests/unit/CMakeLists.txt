# Each test-NAME.c is one cmocka program, linked with support/*.c. Each test-NAME.sh is run with the path
# of rocectl in $ROCECTL. Both start in the source directory, and skip by exiting with 77.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support})
target_link_libraries(test-support PUBLIC cli PkgConfig::CMOCKA)

file(GLOB tests CONFIGURE_DEPENDS test-*.c test-*.sh)
foreach(file ${tests})
    get_filename_component(name ${file} NAME_WE)
    if(file MATCHES "\\.c$")
        add_executable(${name} ${file})
        target_link_libraries(${name} PRIVATE test-support)
        add_test(NAME ${name} COMMAND ${name})
    else()
        add_test(NAME ${name} COMMAND bash ${file})
    endif()
    set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} SKIP_RETURN_CODE 77
        TIMEOUT 300 ENVIRONMENT ROCECTL=$<TARGET_FILE:rocectl>)
endforeach()
