# The real daemon, linked against a fake system. See docs/simulator.md.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(sim-daemon-main OBJECT ${PROJECT_SOURCE_DIR}/src/daemon/main.c)
target_compile_definitions(sim-daemon-main PRIVATE main=product_main)
target_compile_options(sim-daemon-main PRIVATE -Wno-missing-prototypes)
target_link_libraries(sim-daemon-main PRIVATE agent)

add_executable(sim ${sources})
target_include_directories(sim PRIVATE .)
target_link_libraries(sim PRIVATE sim-daemon-main daemon agent)

# A quarter of the search's time goes into the C library's allocator. The sanitizers need their own.
find_library(MIMALLOC mimalloc)
if(MIMALLOC AND NOT ROCED_SANITIZE)
    target_link_libraries(sim PRIVATE ${MIMALLOC})
endif()

# The linker sends the product's calls of each function that a WRAP() names to that fake.
file(GLOB fakes CONFIGURE_DEPENDS system/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fakes})
foreach(file ${fakes})
    file(STRINGS ${file} wraps REGEX "^WRAP\\(")
    list(TRANSFORM wraps REPLACE "^WRAP\\([^,]+, ([A-Za-z0-9_]+),.*" "LINKER:--wrap=\\1")
    target_link_options(sim PRIVATE ${wraps})
endforeach()

file(GLOB cases CONFIGURE_DEPENDS cases/*.sim)
foreach(file ${cases})
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME sim-${name} COMMAND sim run ${file})
endforeach()

add_test(NAME sim-search COMMAND sim search 100000)
# It is the longest, so it starts first.
set_tests_properties(sim-search PROPERTIES COST 100)
