# The benchmark's floor. tests/bench/build-floor builds it.
add_executable(bench-floor EXCLUDE_FROM_ALL tests/bench/floor.c)
target_link_libraries(bench-floor PRIVATE agent)
