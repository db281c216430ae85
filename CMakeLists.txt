cmake_minimum_required(VERSION 3.18)
project(roced VERSION 0.1.0 DESCRIPTION "Keeps RDMA NICs at their declared state" LANGUAGES C)

option(BUILD_TESTING "Build the unit tests" ON)
option(ROCED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ROCED_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/flags.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(AGENT_LIBS REQUIRED IMPORTED_TARGET
    libsystemd>=239 libudev libnl-3.0 libnl-genl-3.0 yaml-0.1 json-c>=0.13)
pkg_check_modules(CLI_LIBS REQUIRED IMPORTED_TARGET smartcols)

# The sources of these folders, and of their subfolders.
function(sources_of variable)
    list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    list(FILTER found EXCLUDE REGEX "/main\\.c$")
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

sources_of(agent_sources base kernel device host settings config engine health report bus)
add_library(agent STATIC ${agent_sources})
target_include_directories(agent PUBLIC include)
target_compile_definitions(agent PUBLIC _GNU_SOURCE ROCED_VERSION="${PROJECT_VERSION}")
target_link_libraries(agent PUBLIC PkgConfig::AGENT_LIBS)
if(AGENT_LIBS_libsystemd_VERSION VERSION_LESS 247)
    target_compile_definitions(agent PUBLIC OLD_SYSTEMD) # for base/compat.h
endif()

sources_of(daemon_sources daemon)
add_library(daemon OBJECT ${daemon_sources})
target_link_libraries(daemon PUBLIC agent)
add_executable(roced src/daemon/main.c)
target_link_libraries(roced PRIVATE daemon)

# One line for each verb-NAME.c.
file(GLOB verbs CONFIGURE_DEPENDS src/cli/verb-*.c src/tools/*/verb-*.c)
list(TRANSFORM verbs REPLACE ".*/verb-(.*)\\.c" "VERB(\\1)\n")
list(SORT verbs)
string(REPLACE "-" "_" verb_lines "${verbs}")
string(REPLACE ";" "" verb_lines "${verb_lines}")
file(GENERATE OUTPUT generated/verbs.inc CONTENT "${verb_lines}")

sources_of(cli_sources cli tools)
add_library(cli STATIC ${cli_sources})
target_include_directories(cli PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(cli PUBLIC agent PkgConfig::CLI_LIBS m ${CMAKE_DL_LIBS})
include(cmake/optional.cmake)

add_executable(rocectl src/cli/main.c)
target_link_libraries(rocectl PRIVATE cli)

include(cmake/install.cmake)

# The schema, the completions, the packages, the fuzzers and the benchmark.
file(GLOB extras CONFIGURE_DEPENDS cmake/extra/*.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/sim)
endif()
foreach(extra ${extras})
    include(${extra})
endforeach()
