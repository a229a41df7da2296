pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_compile_options(-Wall -Wextra)

file(GLOB kernel_sources CONFIGURE_DEPENDS workloads/*.c)
add_executable(kernel ${kernel_sources})
target_link_libraries(kernel PRIVATE m Threads::Threads)

# Static, so that an image needs nothing else.
add_executable(payload helpers/payload.c)
target_link_libraries(payload PRIVATE -static Threads::Threads)
add_executable(canned-http helpers/canned_http.c)
add_executable(was-setuid helpers/was_setuid.c)

pkg_check_modules(MPICH REQUIRED IMPORTED_TARGET mpich)
foreach(name lopsided solver)
    add_executable(${name} helpers/${name}.c)
    add_executable(${name}-mpi helpers/${name}.c)
    target_compile_definitions(${name}-mpi PRIVATE WITH_MPI)
    target_link_libraries(${name}-mpi PRIVATE PkgConfig::MPICH)
    foreach(variant ${name} ${name}-mpi)
        target_compile_options(${variant} PRIVATE -fopenmp -O3)
        target_link_libraries(${variant} PRIVATE -fopenmp)
    endforeach()
endforeach()
add_executable(farm helpers/farm.c)
target_link_libraries(farm PRIVATE PkgConfig::MPICH)

# Built here only to be checked; scripts/evaluate builds its own.
add_executable(fftw-loop evaluation/fftw.c)
target_link_libraries(fftw-loop PRIVATE fftw3 m)

# Software events stand in for the processor's, which most test machines lack.
add_executable(count-events helpers/count_events.c)
target_link_libraries(count-events PRIVATE layer_collect)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(variant "" _sanitized)
    add_library(unit_support${variant} STATIC unit/support.c)
    target_link_libraries(unit_support${variant} PUBLIC layer_cli${variant} PkgConfig::CMOCKA PkgConfig::ARCHIVE)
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

foreach(label e2e long)
    file(GLOB suites CONFIGURE_DEPENDS ${label}/*.bats)
    foreach(suite ${suites})
        get_filename_component(name ${suite} NAME_WE)
        add_test(NAME ${label}.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-suite ${suite})
        set_tests_properties(${label}.${name} PROPERTIES
            LABELS ${label} TIMEOUT 1200 RUN_SERIAL ON SKIP_RETURN_CODE 77
            ENVIRONMENT EASEY_BUILD=${PROJECT_BINARY_DIR})
    endforeach()
endforeach()
