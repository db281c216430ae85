# The JSON Schema and the shell completions, made from the key table and the verb table.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No CMAKE_CROSSCOMPILING_EMULATOR: leaving out the schema and the completions")
    return()
endif()

if(EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
else()
    set(zsh_folder site-functions)
endif()
set(ROCED_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder} CACHE STRING "Where the zsh completion goes")

add_executable(roced-generate src/generate/main.c src/generate/completion.c src/generate/schema.c)
target_link_libraries(roced-generate PRIVATE cli)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(templates ${PROJECT_SOURCE_DIR}/conf/completions)
add_custom_command(OUTPUT ${generated}/roce.schema.json ${generated}/rocectl.bash ${generated}/_rocectl
    COMMAND roced-generate schema ${generated}/roce.schema.json
    COMMAND roced-generate bash ${templates}/rocectl.bash ${generated}/rocectl.bash
    COMMAND roced-generate zsh ${templates}/rocectl.zsh ${generated}/_rocectl
    DEPENDS roced-generate ${templates}/rocectl.bash ${templates}/rocectl.zsh
    COMMENT "Generating the schema and the completions" VERBATIM)
add_custom_target(schema-and-completions ALL DEPENDS ${generated}/roce.schema.json)

install(FILES ${generated}/roce.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/roced)
install(FILES ${generated}/rocectl.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
    RENAME rocectl)
install(FILES ${generated}/_rocectl DESTINATION ${ROCED_ZSH_DIR})
