pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(BATS bats REQUIRED)

add_compile_options(-Wall -Wextra)

file(GLOB kernel_sources CONFIGURE_DEPENDS workloads/*.c)
add_executable(kernel ${kernel_sources})
target_link_libraries(kernel PRIVATE m Threads::Threads)

# Static, so that an image needs nothing else.
add_executable(payload helpers/payload.c)
target_link_libraries(payload PRIVATE -static Threads::Threads)
add_executable(canned-http helpers/canned_http.c)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(variant "" _sanitized)
    add_library(unit_support${variant} STATIC unit/support.c)
    target_link_libraries(unit_support${variant} PUBLIC layer_cli${variant} PkgConfig::CMOCKA)
    target_compile_definitions(unit_support${variant} PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    set(targets unit_support${variant})
    foreach(source ${unit_sources})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name}${variant} ${source})
        target_link_libraries(${name}${variant} PRIVATE unit_support${variant})
        string(REPLACE test_ unit. test ${name}${variant})
        add_test(NAME ${test} COMMAND ${name}${variant})
        set_tests_properties(${test} PROPERTIES LABELS unit TIMEOUT 120)
        list(APPEND targets ${name}${variant})
    endforeach()
    if(variant)
        set_target_properties(${targets} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
endforeach()

# A file's tests either all need root or none do, so a skip can hide no failure.
foreach(label e2e long)
    file(GLOB suites CONFIGURE_DEPENDS ${label}/*.bats)
    foreach(suite ${suites})
        get_filename_component(name ${suite} NAME_WE)
        add_test(NAME ${label}.${name} COMMAND ${BATS} --tap --print-output-on-failure ${suite})
        set_tests_properties(${label}.${name} PROPERTIES
            LABELS ${label} TIMEOUT 1200 RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "# skip"
            ENVIRONMENT EASEY_BUILD=${PROJECT_BINARY_DIR})
    endforeach()
endforeach()
